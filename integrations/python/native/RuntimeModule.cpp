// plait._runtime: executables, and calls of them from any number of threads.

#include "Handlers.h"
#include "Interrupt.h"
#include "Ranks.h"
#include "Sessions.h"

#include <nanobind/stl/vector.h>

#include <optional>
#include <span>

namespace plait::python {
namespace {

using Bytes =
    nb::ndarray<const uint8_t, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

nb::object limitOrNone(int64_t limit) {
  return limit == PLAIT_UNBOUNDED ? nb::none() : nb::cast(limit);
}

/// A loaded file, before it has sessions.
class File {
public:
  static File fromPath(const nb::bytes &path) {
    const char *text = path.c_str();
    return load({}, [&](plait_executable **loaded) {
      return plait_executable_load(text, 0, loaded);
    });
  }

  static File fromCopy(const Bytes &bytes) {
    return load({}, [&](plait_executable **loaded) {
      return plait_executable_load_copy(bytes.data(), bytes.size(), nullptr, 0,
                                        loaded);
    });
  }

  /// What was compiled for another machine can still be saved.
  static File fromCompiler(const Bytes &bytes) {
    return load(bytes, [&](plait_executable **loaded) {
      return plait_executable_load_borrowed(
          bytes.data(), bytes.size(), nullptr, nullptr, nullptr,
          PLAIT_LOAD_ALLOW_UNSUPPORTED, loaded);
    });
  }

  File withWeights(const nb::list &paths, int rank) const {
    std::vector<const char *> texts;
    for (nb::handle path : paths)
      texts.push_back(nb::cast<nb::bytes>(path).c_str());
    plait_weights *weights = nullptr;
    check(plait_weights_open(texts.data(), texts.size(), &weights));
    std::unique_ptr<plait_weights, decltype(&plait_weights_destroy)> owner(
        weights, plait_weights_destroy);
    return load(borrowed, [&](plait_executable **bound) {
      return plait_executable_bind_shards(get(), weights, rank, bound);
    });
  }

  void save(const nb::bytes &path) const {
    const char *text = path.c_str();
    checkWithoutGIL([&] { return plait_executable_save(get(), text); });
  }

  const plait_executable *get() const { return handle.get(); }
  const plait_executable_info &info() const {
    return *plait_executable_describe(get());
  }
  const plait_function_info &function(size_t number) const {
    return *info().functions[number];
  }

  nb::list functions() const {
    nb::list names;
    for (size_t number = 0; number < info().function_count; ++number)
      names.append(function(number).name);
    return names;
  }
  const char *signature(size_t n) const { return function(n).signature; }
  const char *tree(size_t n) const { return function(n).tree; }
  nb::object scratchBytes(size_t n) const {
    return limitOrNone(function(n).max_scratch_bytes);
  }
  nb::list arguments(size_t n) const {
    return describe({function(n).arguments, function(n).argument_count});
  }
  nb::list results(size_t n) const {
    return describe({function(n).results, function(n).result_count});
  }
  nb::dict bounds(size_t n) const {
    nb::dict ranges;
    for (const auto *symbol :
         std::span(function(n).symbols, function(n).symbol_count))
      ranges[symbol->name] =
          nb::make_tuple(symbol->min, limitOrNone(symbol->max));
    return ranges;
  }
  nb::list symbols(size_t n) const {
    nb::list all;
    for (const auto *symbol :
         std::span(function(n).symbols, function(n).symbol_count))
      all.append(nb::make_tuple(symbol->name, symbol->min, symbol->typical,
                                symbol->max, symbol->argument,
                                symbol->element));
    return all;
  }
  nb::list dlpackTypes(size_t n) const {
    nb::list types;
    for (const plait_tensor_info *tensor :
         std::span(function(n).arguments, function(n).argument_count))
      types.append(nb::make_tuple(tensor->dtype.code, tensor->dtype.bits));
    return types;
  }

  /// Its axes and their sizes, and whether calls are collective.
  nb::object mesh(size_t n) const {
    const plait_mesh_info *mesh = function(n).mesh;
    if (!mesh)
      return nb::none();
    nb::dict axes;
    for (size_t axis = 0; axis < mesh->axis_count; ++axis)
      axes[mesh->axis_names[axis]] = mesh->axis_sizes[axis];
    return nb::make_tuple(axes, mesh->needs_mpi != 0);
  }
  /// For each argument and then each result, whether it is a shard.
  std::vector<bool> areSharded(size_t n) const {
    std::vector<bool> all;
    for (std::span tensors :
         {std::span(function(n).arguments, function(n).argument_count),
          std::span(function(n).results, function(n).result_count)})
      for (const plait_tensor_info *tensor : tensors)
        all.push_back(tensor->sharding != nullptr);
    return all;
  }
  nb::tuple locateShard(size_t n, size_t argument, int rank,
                        const nb::bytes &name,
                        const std::vector<int64_t> &whole) const {
    return python::locateShard(*function(n).arguments[argument]->sharding, rank,
                               name, whole);
  }

  bool runsHere() const { return info().chosen_variant != nullptr; }
  const char *device() const { return info().uses_gpu ? "cuda" : "cpu"; }
  nb::bytes fallback() const {
    return nb::bytes(info().fallback ? info().fallback : "");
  }
  bool specializes() const { return info().specializes != 0; }
  size_t awaitSpecializations() const {
    nb::gil_scoped_release release;
    return plait_executable_await_specializations(get());
  }

private:
  /// The name and element type of each.
  static nb::list describe(std::span<const plait_tensor_info *const> tensors) {
    nb::list described;
    for (const plait_tensor_info *tensor : tensors)
      described.append(nb::make_tuple(tensor->name, dtypeOf(tensor->dtype)));
    return described;
  }

  template <typename Load>
  static File load(Bytes borrowed, Load loadInto) {
    plait_executable *loaded = nullptr;
    checkWithoutGIL([&] { return loadInto(&loaded); });
    File file;
    file.borrowed = std::move(borrowed);
    file.handle = {loaded, plait_executable_destroy};
    return file;
  }

  Bytes borrowed;
  std::shared_ptr<plait_executable> handle;
};

/// Lives as long as the array that shows a tensor of state.
struct StateView {
  ~StateView() {
    plait_error_destroy(plait_session_release_state(session, index));
  }

  nb::object runner;
  plait_session *session;
  size_t index;
};

/// A file with sessions of its own.
class Runner {
public:
  Runner(File loaded, int threads, size_t mostSessions)
      : file(std::move(loaded)), threads(threads), mostSessions(mostSessions) {
    if (file.runsHere())
      sessions();
  }

  nb::object call(size_t number, const nb::tuple &arguments) {
    checkCount(number, arguments);
    return sessions().call(number, arguments, std::nullopt);
  }
  nb::object callOn(int gpu, uintptr_t stream, size_t number,
                    const nb::tuple &arguments) {
    checkCount(number, arguments);
    return sessions().call(number, arguments, Stream{gpu, stream});
  }

  void checkCount(size_t number, const nb::tuple &arguments) const {
    const plait_function_info &function = file.function(number);
    if (size_t count = function.argument_count; arguments.size() != count)
      raise(PLAIT_INVALID_ARGUMENT,
            std::string(function.name) + " takes " + std::to_string(count) +
                (count == 1 ? " argument" : " arguments") + ", but got " +
                std::to_string(arguments.size()) + ": " + function.signature);
  }

  nb::list argumentShapes(size_t number, const std::vector<int64_t> &sizes) {
    const plait_function_info &function = file.function(number);
    std::vector<std::vector<int64_t>> shapes(function.argument_count);
    std::vector<DLTensor> tensors(shapes.size());
    for (size_t index = 0; index < shapes.size(); ++index) {
      shapes[index].resize(function.arguments[index]->rank);
      tensors[index].shape = shapes[index].data();
    }
    check(plait_session_argument_shapes(sessions().first(), &function,
                                        sizes.data(), sizes.size(),
                                        tensors.data(), tensors.size()));
    return nb::list(nb::cast(shapes));
  }

  Runner *renew() const {
    auto other = std::make_unique<Runner>(file, threads, mostSessions);
    if (communicator)
      other->setCommunicator(*communicator);
    return other.release();
  }

  void setCommunicator(int handle) {
    plait_session *session = sessions().first();
    checkWithoutGIL(
        [&] { return plait_session_set_communicator(session, handle); });
    communicator = handle;
  }
  int join(size_t number) {
    plait_session *session = sessions().first();
    int32_t rank = 0;
    checkWithoutGIL([&] {
      return plait_session_join(session, &file.function(number), &rank);
    });
    return rank;
  }
  void decline(nb::handle error) { python::decline(sessions().first(), error); }
  nb::object gather(size_t number, size_t result, const Bytes &bytes,
                    const std::vector<int64_t> &shape, int root,
                    bool receives) {
    return python::gather(sessions().first(),
                          *file.function(number).results[result], bytes.data(),
                          shape, root, receives);
  }

  nb::dict state() {
    nb::dict arrays;
    for (size_t index = 0; index < file.info().state_count; ++index) {
      DLTensor tensor;
      check(plait_session_state(sessions().first(), index, &tensor));
      nb::capsule owner(
          new StateView{nb::find(this), sessions().first(), index},
          [](void *view) noexcept { delete static_cast<StateView *>(view); });
      arrays[file.info().states[index]->name] = borrowArray(tensor, owner);
    }
    return arrays;
  }
  void resetState() { sessions().resetState(); }

  int64_t idleScratchBytes() const { return made ? made->scratchBytes() : 0; }
  void releaseScratch() const {
    if (made)
      made->releaseIdleScratch();
  }

private:
  /// Raises the reason if the file cannot run here.
  Sessions &sessions() {
    return made ? *made : made.emplace(file.get(), threads, mostSessions);
  }

  File file;
  int threads;
  size_t mostSessions;
  std::optional<int> communicator;
  std::optional<Sessions> made;
};

} // namespace
} // namespace plait::python

// NOLINTNEXTLINE(performance-unnecessary-value-param): nanobind declares it.
NB_MODULE(_runtime, module) {
  using namespace plait::python;
  importNumPy();
  // An executable that lives until the interpreter ends is no leak.
  nb::set_leak_warnings(false);
  module.attr("version") = plait_version();
  module.attr("should_stop_jax") = reinterpret_cast<uintptr_t>(shouldStopJax);
  module.def("register_handler", registerHandler);
  module.def("read_from_device", readFromDevice);
  module.def("load_handlers", loadHandlers);
  nb::class_<File>(module, "File")
      .def_static("from_path", &File::fromPath)
      .def_static("from_copy", &File::fromCopy)
      .def_static("from_compiler", &File::fromCompiler)
      .def("with_weights", &File::withWeights)
      .def("save", &File::save)
      .def("functions", &File::functions)
      .def("signature", &File::signature)
      .def("tree", &File::tree)
      .def("scratch_bytes", &File::scratchBytes)
      .def("arguments", &File::arguments)
      .def("results", &File::results)
      .def("symbols", &File::symbols)
      .def("dlpack_types", &File::dlpackTypes)
      .def("bounds", &File::bounds)
      .def("mesh", &File::mesh)
      .def("are_sharded", &File::areSharded)
      .def("locate_shard", &File::locateShard)
      .def("runs_here", &File::runsHere)
      .def("device", &File::device)
      .def("fallback", &File::fallback)
      .def("specializes", &File::specializes)
      .def("await_specializations", &File::awaitSpecializations);
  nb::class_<Runner>(module, "Runner")
      .def(nb::init<File, int, size_t>())
      .def("call", &Runner::call)
      .def("call_on", &Runner::callOn)
      .def("argument_shapes", &Runner::argumentShapes)
      .def("renew", &Runner::renew)
      .def("set_communicator", &Runner::setCommunicator)
      .def("join", &Runner::join)
      .def("decline", &Runner::decline)
      .def("gather", &Runner::gather)
      .def("state", &Runner::state)
      .def("reset_state", &Runner::resetState)
      .def("idle_scratch_bytes", &Runner::idleScratchBytes)
      .def("release_scratch", &Runner::releaseScratch);
}
