// plait._compiler: from a program's bytes to an executable file's, and the
// verifier.

#include "plait/plait.hpp"

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/vector.h>

#include <memory>
#include <vector>

namespace nb = nanobind;

static plait::Options optionsOf(const nb::list &settings) {
  plait::Options options;
  for (nb::handle setting : settings)
    options.set(nb::cast<nb::bytes>(setting[0]).c_str(),
                nb::cast<nb::bytes>(setting[1]).c_str());
  return options;
}

/// Each of `sources` is a program's bytes, its name, and its function's.
/// Returns the status, the diagnostics and, on success, the file.
static nb::tuple compile(const nb::list &sources, const nb::list &settings) {
  // Never destroyed: a daemon thread may still be compiling at exit.
  static plait_compiler *const compiler = plait_compiler_create();

  plait::Options options = optionsOf(settings);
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

namespace {
class Verifier {
public:
  Verifier(const nb::bytes &program, const nb::bytes &name,
           const nb::list &settings)
      : handle(plait_verifier_create(optionsOf(settings).get(), program.data(),
                                     program.size(), name.c_str()),
               plait_verifier_destroy) {}

  /// Each argument is its bytes, its shape, and DLPack's code and bits. Returns
  /// the verdict and the report.
  nb::tuple compare(const nb::list &arguments) {
    std::vector<std::vector<int64_t>> shapes;
    std::vector<DLTensor> tensors;
    for (nb::handle argument : arguments) {
      auto &shape =
          shapes.emplace_back(nb::cast<std::vector<int64_t>>(argument[1]));
      DLDataType dtype = {nb::cast<uint8_t>(argument[2]),
                          nb::cast<uint8_t>(argument[3]), 1};
      tensors.push_back(
          plait::view(nb::cast<nb::bytes>(argument[0]).data(), dtype, shape));
    }
    plait_verdict verdict = PLAIT_VERDICT_PASSED;
    {
      nb::gil_scoped_release release;
      verdict =
          plait_verifier_compare(handle.get(), tensors.data(), tensors.size());
    }
    return nb::make_tuple(static_cast<int>(verdict),
                          nb::bytes(plait_verifier_report(handle.get())));
  }

private:
  std::unique_ptr<plait_verifier, decltype(&plait_verifier_destroy)> handle;
};
} // namespace

// NOLINTNEXTLINE(performance-unnecessary-value-param): nanobind declares it.
NB_MODULE(_compiler, module) {
  module.def("compile", compile);
  nb::class_<Verifier>(module, "Verifier")
      .def(nb::init<const nb::bytes &, const nb::bytes &, const nb::list &>())
      .def("compare", &Verifier::compare);
}
