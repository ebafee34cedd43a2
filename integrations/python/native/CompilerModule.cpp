// plait._compiler: from a program's bytes to an executable file's.

#include "plait/compiler.h"

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <memory>
#include <vector>

namespace nb = nanobind;

/// Each of `sources` is a program's bytes, its name, and its function's.
/// Returns the status, the diagnostics and, on success, the file.
static nb::tuple compile(const nb::list &sources, const nb::list &settings) {
  // Never destroyed: a daemon thread may still be compiling at exit.
  static plait_compiler *const compiler = plait_compiler_create();

  std::unique_ptr<plait_compile_options,
                  decltype(&plait_compile_options_destroy)>
      options(plait_compile_options_create(), plait_compile_options_destroy);
  for (nb::handle setting : settings)
    plait_compile_options_set(options.get(),
                              nb::cast<nb::bytes>(setting[0]).c_str(),
                              nb::cast<nb::bytes>(setting[1]).c_str());

  std::vector<plait_program> programs;
  for (nb::handle source : sources) {
    auto part = [&](int index) { return nb::cast<nb::bytes>(source[index]); };
    programs.push_back(
        {part(0).data(), part(0).size(), part(1).c_str(), part(2).c_str()});
  }
  plait_compilation *compilation = nullptr;
  {
    nb::gil_scoped_release release;
    plait_task *task = plait_task_create(compiler, options.get());
    compilation =
        plait_task_compile_several(task, programs.data(), programs.size());
    plait_task_destroy(task);
  }
  nb::capsule owner(compilation, [](void *done) noexcept {
    plait_compilation_destroy(static_cast<plait_compilation *>(done));
  });

  plait_compile_status status = plait_compilation_status(compilation);
  nb::object file = nb::none();
  if (status == PLAIT_COMPILE_OK)
    file = nb::cast(nb::ndarray<nb::numpy, const uint8_t>(
        static_cast<const uint8_t *>(plait_compilation_data(compilation)),
        {plait_compilation_size(compilation)}, owner));
  return nb::make_tuple(static_cast<int>(status),
                        nb::bytes(plait_compilation_diagnostics(compilation)),
                        file);
}

NB_MODULE(_compiler, module) { module.def("compile", compile); }
