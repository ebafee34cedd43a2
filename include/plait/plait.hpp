// Plait for C++20: owning handles and exceptions around runtime.h and
// compiler.h. A program that uses none of the compiler's classes links with the
// runtime alone.
//
//   plait::Executable filter = plait::Executable::load("filter.plait");
//   plait::Session session(filter);
//   plait::Array state = plait::Array::of<float>({4});
//   std::vector<plait::Array> results = session.run({state.view()});

#ifndef PLAIT_PLAIT_HPP
#define PLAIT_PLAIT_HPP

#if __cplusplus < 202002L
#error "plait.hpp needs C++20: pass -std=c++20, or use the C API in runtime.h"
#endif

#include "plait/compiler.h"
#include "plait/runtime.h"

#include <chrono>
#include <complex>
#include <cstddef>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace plait {
inline namespace api {

namespace detail {
template <typename T, void (*Destroy)(T *)>
using Handle =
    std::unique_ptr<T, std::integral_constant<void (*)(T *), Destroy>>;

/// A span that also takes a list in braces.
template <typename T>
struct List : std::span<const T> {
  using std::span<const T>::span;
  List(std::span<const T> items) : std::span<const T>(items) {}
  List(std::initializer_list<T> items)
      : std::span<const T>(items.begin(), items.size()) {}
};
} // namespace detail

//===-- Errors ------------------------------------------------------------===//

class Error : public std::runtime_error {
public:
  Error(plait_status status, const std::string &message)
      : std::runtime_error(message), code(status) {}
  plait_status status() const { return code; }

private:
  plait_status code;
};

/// Takes over the outcome of a C function, and throws if it is an error.
inline void check(plait_error *outcome) {
  if (detail::Handle<plait_error, plait_error_destroy> error{outcome})
    throw Error(plait_error_status(outcome), plait_error_message(outcome));
}

//===-- Tensors -----------------------------------------------------------===//

template <typename T>
constexpr DLDataType dtypeOf() {
  using Plain = std::remove_cv_t<T>;
  constexpr uint8_t kBits = 8 * sizeof(T);
  if constexpr (std::is_same_v<Plain, bool>)
    return {PLAIT_DL_BOOL, kBits, 1};
  else if constexpr (std::is_integral_v<T>)
    return {std::is_signed_v<T> ? kDLInt : kDLUInt, kBits, 1};
  else if constexpr (std::is_floating_point_v<T>)
    return {kDLFloat, kBits, 1};
  else {
    static_assert(std::is_same_v<Plain, std::complex<typename T::value_type>>);
    return {kDLComplex, kBits, 1};
  }
}

/// Dense, row-major memory of the caller's. `shape` must outlive the view too.
inline DLTensor view(const void *data, DLDataType dtype,
                     std::span<const int64_t> shape) {
  return {const_cast<void *>(data),
          {kDLCPU, 0},
          static_cast<int>(shape.size()),
          dtype,
          const_cast<int64_t *>(shape.data()),
          nullptr,
          0};
}

template <typename T>
DLTensor view(const T *data, std::span<const int64_t> shape = {}) {
  return view(data, dtypeOf<T>(), shape);
}

/// A tensor that owns its memory, which starts as zeros.
class Array {
public:
  Array(DLDataType dtype, detail::List<int64_t> shape)
      : type(dtype), sizes(shape.begin(), shape.end()) {
    DLTensor blank = view();
    int64_t count = plait_tensor_bytes(&blank);
    if (count < 0)
      throw Error(PLAIT_INVALID_ARGUMENT,
                  "an array's size is negative or overflows 64 bits");
    bytes.resize(count);
  }
  template <typename T>
  static Array of(detail::List<int64_t> shape) {
    return {dtypeOf<T>(), shape};
  }

  DLDataType dtype() const { return type; }
  std::span<const int64_t> shape() const { return sizes; }
  DLTensor view() const { return api::view(bytes.data(), type, sizes); }

  template <typename T>
  std::span<T> elements() {
    if (DLDataType wanted = dtypeOf<T>();
        wanted.code != type.code || wanted.bits != type.bits)
      throw Error(PLAIT_INVALID_ARGUMENT, "the array holds " + nameOf(type) +
                                              ", not " + nameOf(wanted));
    return {reinterpret_cast<T *>(bytes.data()), bytes.size() / sizeof(T)};
  }

private:
  friend class Session;

  static std::string nameOf(DLDataType dtype) {
    const char *name = plait_dtype_name(dtype);
    return name ? name : "an unknown type";
  }

  DLDataType type;
  std::vector<int64_t> sizes;
  std::vector<std::byte> bytes;
};

//===-- Running -----------------------------------------------------------===//

/// Any threads may share it. It holds machine code: load only what you trust.
class Executable {
public:
  explicit Executable(plait_executable *owned) : handle(owned) {}

  static Executable load(const std::string &path, uint32_t flags = 0) {
    plait_executable *loaded = nullptr;
    check(plait_executable_load(path.c_str(), flags, &loaded));
    return Executable(loaded);
  }
  static Executable copyOf(std::span<const std::byte> file,
                           uint32_t flags = 0) {
    plait_executable *loaded = nullptr;
    check(plait_executable_load_copy(file.data(), file.size(), nullptr, flags,
                                     &loaded));
    return Executable(loaded);
  }

  /// The same file, whose functions no longer take the arguments that these
  /// safetensors files name.
  Executable withWeights(const std::vector<std::string> &paths) const {
    std::vector<const char *> texts;
    texts.reserve(paths.size());
    for (const std::string &path : paths)
      texts.push_back(path.c_str());
    plait_weights *opened = nullptr;
    check(plait_weights_open(texts.data(), texts.size(), &opened));
    detail::Handle<plait_weights, plait_weights_destroy> weights(opened);
    plait_executable *bound = nullptr;
    check(plait_executable_bind_weights(get(), opened, &bound));
    return Executable(bound);
  }

  void save(const std::string &path) const {
    check(plait_executable_save(get(), path.c_str()));
  }
  const plait_executable_info &info() const {
    return *plait_executable_describe(get());
  }
  /// By default the main one.
  const plait_function_info &function(const char *name = nullptr) const {
    const plait_function_info *found = nullptr;
    check(plait_executable_find_function(get(), name, &found));
    return *found;
  }
  const plait_executable *get() const { return handle.get(); }

private:
  detail::Handle<plait_executable, plait_executable_destroy> handle;
};

/// Limits that stop a call at `deadline`.
inline plait_call_limits until(std::chrono::steady_clock::time_point deadline) {
  return {std::chrono::nanoseconds(deadline.time_since_epoch()).count(),
          nullptr, nullptr, nullptr};
}

/// Calls the selected function, one call at a time. It keeps its executable
/// alive.
class Session {
public:
  using Tensors = detail::List<DLTensor>;

  explicit Session(const Executable &executable, const char *function = nullptr)
      : info(&executable.info()), entry(&executable.function(function)) {
    plait_session *created = nullptr;
    check(plait_session_create(executable.get(), &created));
    handle.reset(created);
  }

  const plait_function_info &function() const { return *entry; }
  /// Later calls go to this function. All of a session's share its state.
  Session &select(std::string_view name) {
    for (const auto *each : std::span(info->functions, info->function_count))
      if (name == each->name) {
        entry = each;
        return *this;
      }
    throw Error(PLAIT_INVALID_ARGUMENT, std::string(info->name) +
                                            " has no function " +
                                            std::string(name));
  }

  /// One of the executable's `states`, to read or write between calls.
  DLTensor state(size_t index) {
    DLTensor tensor;
    check(plait_session_state(get(), index, &tensor));
    return tensor;
  }
  /// Ends the use of such a view, so that the tensor can stay on a GPU.
  void releaseState(size_t index) {
    check(plait_session_release_state(get(), index));
  }
  void resetState() { check(plait_session_reset_state(get())); }

  int threads() const { return plait_session_threads(get()); }
  void setThreads(int count) { check(plait_session_set_threads(get(), count)); }

  /// As plait_session_set_stream.
  void setStream(int gpu, void *stream = nullptr) {
    check(plait_session_set_stream(get(), gpu, stream));
  }

  /// Collective. Takes `MPI_Comm_c2f(communicator)`.
  void setCommunicator(int communicator) {
    check(plait_session_set_communicator(get(), communicator));
  }
  /// Collective. Gives this rank's number.
  int join() {
    int32_t rank = 0;
    check(plait_session_join(get(), entry, &rank));
    return rank;
  }

  /// Makes ready for the largest call, or for this much scratch memory.
  void reserve() { reserve(entry->max_scratch_bytes); }
  void reserve(int64_t bytes) { check(plait_session_reserve(get(), bytes)); }
  void releaseScratch() { check(plait_session_release_scratch(get())); }

  /// Room for the results that these arguments lead to.
  std::vector<Array> allocateResults(Tensors arguments) {
    std::vector<std::vector<int64_t>> shapes(entry->result_count);
    std::vector<DLTensor> blanks(entry->result_count);
    for (size_t index = 0; index < blanks.size(); ++index) {
      shapes[index].resize(entry->results[index]->rank);
      blanks[index].shape = shapes[index].data();
    }
    check(plait_session_result_shapes(get(), entry, arguments.data(),
                                      arguments.size(), blanks.data(),
                                      blanks.size()));
    std::vector<Array> results;
    results.reserve(blanks.size());
    for (size_t index = 0; index < blanks.size(); ++index)
      results.emplace_back(blanks[index].dtype, shapes[index]);
    return results;
  }

  /// Writes into the caller's results, and allocates nothing once warm.
  void call(Tensors arguments, Tensors results) {
    check(plait_session_call(get(), entry, arguments.data(), arguments.size(),
                             results.data(), results.size()));
  }
  void call(Tensors arguments, Tensors results,
            const plait_call_limits &limits) {
    check(plait_session_call_limited(get(), entry, arguments.data(),
                                     arguments.size(), results.data(),
                                     results.size(), &limits));
  }

  /// Allocates the results, and calls.
  std::vector<Array> run(Tensors arguments) {
    std::vector<Array> results = allocateResults(arguments);
    std::vector<DLTensor> views;
    views.reserve(results.size());
    for (const Array &result : results)
      views.push_back(result.view());
    call(arguments, views);
    if (entry->decides_shapes) {
      // The views point at the arrays' own shapes.
      check(plait_session_actual_shapes(get(), views.data(), views.size()));
      for (size_t index = 0; index < views.size(); ++index)
        results[index].bytes.resize(plait_tensor_bytes(&views[index]));
    }
    return results;
  }

  plait_session *get() const { return handle.get(); }

private:
  const plait_executable_info *info;
  const plait_function_info *entry;
  detail::Handle<plait_session, plait_session_destroy> handle;
};

inline void registerHandler(const std::string &name, plait_handler handler,
                            void *userData = nullptr) {
  check(plait_register_handler(name.c_str(), handler, userData));
}

//===-- Compiling ---------------------------------------------------------===//

/// Its message is the compiler's diagnostics.
class CompileError : public Error {
public:
  CompileError(plait_compile_status status, const std::string &message)
      : Error(status == PLAIT_COMPILE_BUG ? PLAIT_INTERNAL_ERROR
                                          : PLAIT_INVALID_ARGUMENT,
              message),
        code(status) {}
  plait_compile_status compileStatus() const { return code; }

private:
  plait_compile_status code;
};

/// By the names of plait_compile_options_set.
class Options {
public:
  Options() = default;
  Options(std::initializer_list<std::pair<std::string, std::string>> settings) {
    for (const auto &[name, value] : settings)
      set(name, value);
  }
  Options &set(const std::string &name, const std::string &value) {
    plait_compile_options_set(handle.get(), name.c_str(), value.c_str());
    return *this;
  }
  const plait_compile_options *get() const { return handle.get(); }

private:
  detail::Handle<plait_compile_options, plait_compile_options_destroy> handle{
      plait_compile_options_create()};
};

class Compilation {
public:
  explicit Compilation(plait_compilation *owned) : handle(owned) {}

  plait_compile_status status() const {
    return plait_compilation_status(handle.get());
  }
  std::string_view text() const {
    return plait_compilation_diagnostics(handle.get());
  }
  std::span<const plait_diagnostic *const> diagnostics() const {
    size_t count = 0;
    const plait_diagnostic *const *first =
        plait_compilation_diagnostic_list(handle.get(), &count);
    return {first, count};
  }

  /// Loads the result where it lies, or throws a CompileError. One that is for
  /// another machine can still be saved.
  Executable load(const char *name = nullptr) && {
    if (status() != PLAIT_COMPILE_OK)
      throw CompileError(status(), std::string(text()));
    auto release = [](void *done) {
      plait_compilation_destroy(static_cast<plait_compilation *>(done));
    };
    plait_compilation *owner = handle.release();
    plait_executable *loaded = nullptr;
    check(plait_executable_load_borrowed(
        plait_compilation_data(owner), plait_compilation_size(owner), release,
        owner, name, PLAIT_LOAD_ALLOW_UNSUPPORTED, &loaded));
    return Executable(loaded);
  }

private:
  detail::Handle<plait_compilation, plait_compilation_destroy> handle;
};

/// Checked options, with which any threads may compile.
class Task {
public:
  explicit Task(plait_task *owned) : handle(owned) {
    if (const char *problem = plait_task_error(owned))
      throw CompileError(PLAIT_COMPILE_BAD_OPTION, problem);
  }

  std::string_view options() const { return plait_task_options(handle.get()); }
  Compilation compile(std::string_view program,
                      const char *name = "<program>") const {
    return Compilation(
        plait_task_compile(handle.get(), program.data(), program.size(), name));
  }
  /// Into one file, in which they share their weights and state.
  Compilation compile(detail::List<plait_program> programs) const {
    return Compilation(plait_task_compile_several(handle.get(), programs.data(),
                                                  programs.size()));
  }

private:
  detail::Handle<plait_task, plait_task_destroy> handle;
};

class Compiler {
public:
  Task task(const Options &options = {}) const {
    return Task(plait_task_create(handle.get(), options.get()));
  }
  Executable compile(std::string_view program,
                     const Options &options = {}) const {
    return task(options).compile(program).load();
  }

private:
  detail::Handle<plait_compiler, plait_compiler_destroy> handle{
      plait_compiler_create()};
};

} // namespace api
} // namespace plait

#endif // PLAIT_PLAIT_HPP
