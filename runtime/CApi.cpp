// plait/runtime.h, in its order. This is only the boundary: it checks pointers,
// and turns exceptions into errors.

#include "plait/runtime.h"

#include "Executable.h"
#include "Files.h"
#include "Session.h"
#include "Shards.h"
#include "Tensors.h"
#include "modules/cuda/DeviceTensors.h"

#include <algorithm>

using namespace plait;
using namespace plait::runtime;

struct plait_error {
  plait_status status;
  std::string message;
};

struct plait_weights {
  std::shared_ptr<const Weights> shared;
  std::vector<const StoredTensor *> list = shared->list();
};

struct plait_session : Session {
  using Session::Session;
};

namespace {

/// Reporting a lack of memory must need none.
plait_error outOfMemory = {PLAIT_OUT_OF_MEMORY, "out of memory"};

plait_error *makeError(plait_status status, const char *message) noexcept {
  try {
    return new plait_error{status, message};
  } catch (const std::bad_alloc &) {
    return &outOfMemory;
  }
}

template <typename Body>
plait_error *guard(Body body) noexcept {
  try {
    body();
    return nullptr;
  } catch (const Error &error) {
    return makeError(error.status, error.what());
  } catch (const std::bad_alloc &) {
    return &outOfMemory;
  } catch (const std::exception &error) {
    return makeError(PLAIT_INTERNAL_ERROR, error.what());
  }
}

template <typename T>
T *nonNull(T *pointer, const char *name) {
  if (!pointer)
    refuse("the parameter `", name, "` is null");
  return pointer;
}

template <typename T>
std::span<T> array(T *first, size_t count, const char *name) {
  return {count == 0 ? first : nonNull(first, name), count};
}

Memory copyOf(const void *data, size_t size, const char *purpose) {
  return copyToPages(array(static_cast<const std::byte *>(data), size, "data"),
                     purpose);
}

template <typename Obtain>
plait_error *load(const char *name, uint32_t flags,
                  plait_executable **executable, Obtain obtainFile) {
  return guard([&] {
    *nonNull(executable, "executable") = nullptr;
    if ((flags & ~PLAIT_LOAD_ALLOW_UNSUPPORTED) != 0)
      refuse("the load flags ", flags, " are unknown to this runtime");
    auto loaded = std::make_shared<const Executable>(
        obtainFile(), name ? name : "the executable");
    if ((flags & PLAIT_LOAD_ALLOW_UNSUPPORTED) == 0)
      loaded->requireRunnable();
    *executable = new plait_executable{std::move(loaded)};
  });
}

plait_error *withWeights(const plait_executable *executable,
                         const plait_weights *weights, std::optional<int> rank,
                         plait_executable **bound) {
  return guard([&] {
    *nonNull(bound, "bound") = nullptr;
    *bound = new plait_executable{
        nonNull(executable, "executable")
            ->shared->withWeights(nonNull(weights, "weights")->shared, rank)};
  });
}

} // namespace

const char *plait_version() { return PLAIT_VERSION; }

//===-- Errors ------------------------------------------------------------===//

plait_status plait_error_status(const plait_error *error) {
  return error ? error->status : PLAIT_OK;
}

const char *plait_error_message(const plait_error *error) {
  return error ? error->message.c_str() : "";
}

void plait_error_destroy(plait_error *error) {
  if (error != &outOfMemory)
    delete error;
}

//===-- Tensors -----------------------------------------------------------===//

const char *plait_dtype_name(DLDataType dtype) { return typeName(dtype); }

int64_t plait_tensor_bytes(const DLTensor *tensor) {
  if (!tensor || tensor->ndim < 0 || (tensor->ndim > 0 && !tensor->shape))
    return -1;
  return denseBytes(*tensor);
}

//===-- Custom calls ------------------------------------------------------===//

plait_error *plait_register_handler(const char *name, plait_handler handler,
                                    void *user_data) {
  return guard([&] {
    registerHandler(nonNull(name, "name"),
                    {nonNull(handler, "handler"), user_data});
  });
}

plait_error *plait_load_handlers(const char *path,
                                 const plait_handler_entry **entries) {
  return guard([&] {
    const plait_handler_entry *table = loadHandlers(nonNull(path, "path"));
    if (entries)
      *entries = table;
  });
}

//===-- Weights -----------------------------------------------------------===//

plait_error *plait_weights_open(const char *const *paths, size_t count,
                                plait_weights **weights) {
  return guard([&] {
    *nonNull(weights, "weights") = nullptr;
    auto opened = std::make_shared<Weights>();
    for (const char *path : array(paths, count, "paths"))
      opened->addPath(nonNull(path, "paths"));
    *weights = new plait_weights{std::move(opened)};
  });
}

plait_error *plait_weights_open_copy(const void *data, size_t size,
                                     const char *name,
                                     plait_weights **weights) {
  return guard([&] {
    *nonNull(weights, "weights") = nullptr;
    auto opened = std::make_shared<Weights>();
    opened->addFile(copyOf(data, size, "a copy of the weights"),
                    name ? name : "the weights");
    *weights = new plait_weights{std::move(opened)};
  });
}

void plait_weights_destroy(plait_weights *weights) { delete weights; }

const DLTensor *plait_weights_get(const plait_weights *weights, size_t index,
                                  const char **name) {
  if (!weights || index >= weights->list.size())
    return nullptr;
  if (name)
    *name = weights->list[index]->name.c_str();
  return &weights->list[index]->view;
}

plait_error *plait_weights_match(const plait_weights *weights,
                                 const char *const *names, size_t count,
                                 const DLTensor **found) {
  return guard([&] {
    std::vector<std::string> arguments;
    for (const char *name : array(names, count, "names"))
      arguments.emplace_back(nonNull(name, "names"));
    std::ranges::copy(nonNull(weights, "weights")->shared->match(arguments),
                      array(found, count, "found").begin());
  });
}

//===-- Executables -------------------------------------------------------===//

plait_error *plait_executable_load(const char *path, uint32_t flags,
                                   plait_executable **executable) {
  return load(path, flags, executable,
              [&] { return mapFile(nonNull(path, "path")); });
}

plait_error *plait_executable_load_copy(const void *data, size_t size,
                                        const char *name, uint32_t flags,
                                        plait_executable **executable) {
  return load(name, flags, executable,
              [&] { return copyOf(data, size, "a copy of the executable"); });
}

plait_error *plait_executable_load_borrowed(const void *data, size_t size,
                                            void (*release)(void *owner),
                                            void *owner, const char *name,
                                            uint32_t flags,
                                            plait_executable **executable) {
  // Take ownership before anything can fail. Even if it cannot allocate,
  // shared_ptr runs the deleter.
  Memory borrowed = {nullptr, size};
  if (plait_error *error = guard([&] {
        borrowed.owner = {static_cast<std::byte *>(const_cast<void *>(data)),
                          [=](std::byte *) {
                            if (release)
                              release(owner);
                          }};
      }))
    return error;
  return load(name, flags, executable, [&] {
    if (reinterpret_cast<uintptr_t>(nonNull(data, "data")) %
            format::kPageSize !=
        0)
      refuse("borrowed memory must start at a multiple of ", format::kPageSize,
             ", but is at ", data);
    return borrowed;
  });
}

plait_error *plait_executable_bind_weights(const plait_executable *executable,
                                           const plait_weights *weights,
                                           plait_executable **bound) {
  return withWeights(executable, weights, std::nullopt, bound);
}

plait_error *plait_executable_save(const plait_executable *executable,
                                   const char *path) {
  return guard([&] {
    writeFileAtomically(nonNull(path, "path"),
                        nonNull(executable, "executable")->shared->bytes());
  });
}

const plait_executable_info *
plait_executable_describe(const plait_executable *executable) {
  return executable ? &executable->shared->info() : nullptr;
}

plait_error *
plait_executable_find_function(const plait_executable *executable,
                               const char *name,
                               const plait_function_info **function) {
  return guard([&] {
    *nonNull(function, "function") = nullptr;
    *function = &nonNull(executable, "executable")->shared->findFunction(name);
  });
}

plait_error *plait_executable_build_engine(const plait_executable *executable,
                                           size_t network,
                                           plait_engine_receiver receive,
                                           void *user_data) {
  return guard([&] {
    const Executable &file = *nonNull(executable, "executable")->shared;
    if (size_t count = file.info().network_count; network >= count)
      refuse("there is no network ", network, "; ", file.info().name, " has ",
             count);
    std::vector<std::byte> engine = tensorrt::buildEngine(file, network);
    if (receive)
      receive(user_data, engine.data(), engine.size());
  });
}

void plait_executable_destroy(plait_executable *executable) {
  delete executable;
}

//===-- Compiling at run time ---------------------------------------------===//

plait_error *plait_register_compiler(const char *producer,
                                     plait_cluster_compiler compiler) {
  return guard([&] {
    registerCompiler(nonNull(producer, "producer"),
                     nonNull(compiler, "compiler"));
  });
}

size_t
plait_executable_await_specializations(const plait_executable *executable) {
  Specializations *code =
      executable ? executable->shared->specializations() : nullptr;
  return code ? code->await() : 0;
}

//===-- Memory on a GPU ---------------------------------------------------===//

plait_error *plait_device_count(int32_t *count) {
  return guard([&] { *nonNull(count, "count") = cuda::countDevices(); });
}

plait_error *plait_device_allocate(int32_t device, DLTensor *tensor) {
  return guard(
      [&] { cuda::allocateTensor(device, *nonNull(tensor, "tensor")); });
}

void plait_device_free(int32_t device, void *data) {
  if (data)
    plait_error_destroy(guard([&] { cuda::freeTensor(device, data); }));
}

plait_error *plait_device_read(const DLTensor *tensor, void *target) {
  return guard([&] { cuda::readTensor(*nonNull(tensor, "tensor"), target); });
}

plait_error *plait_device_write(const DLTensor *tensor, const void *source) {
  return guard([&] { cuda::writeTensor(*nonNull(tensor, "tensor"), source); });
}

//===-- Sessions ----------------------------------------------------------===//

plait_error *plait_session_create(const plait_executable *executable,
                                  plait_session **session) {
  return guard([&] {
    *nonNull(session, "session") = nullptr;
    *session = new plait_session(nonNull(executable, "executable")->shared);
  });
}

void plait_session_destroy(plait_session *session) { delete session; }

plait_error *plait_session_set_threads(plait_session *session,
                                       int32_t threads) {
  return guard([&] { nonNull(session, "session")->setThreads(threads); });
}

int32_t plait_session_threads(const plait_session *session) {
  return session ? session->threads() : 0;
}

plait_error *plait_session_set_stream(plait_session *session, int32_t device,
                                      void *stream) {
  return guard([&] { nonNull(session, "session")->setStream(device, stream); });
}

plait_error *plait_session_result_shapes(plait_session *session,
                                         const plait_function_info *function,
                                         const DLTensor *arguments,
                                         size_t argument_count,
                                         DLTensor *results,
                                         size_t result_count) {
  return guard([&] {
    nonNull(session, "session")
        ->describeResults(nonNull(function, "function"),
                          array(arguments, argument_count, "arguments"),
                          array(results, result_count, "results"));
  });
}

plait_error *plait_session_argument_shapes(plait_session *session,
                                           const plait_function_info *function,
                                           const int64_t *sizes,
                                           size_t size_count,
                                           DLTensor *arguments,
                                           size_t argument_count) {
  return guard([&] {
    nonNull(session, "session")
        ->describeArguments(nonNull(function, "function"),
                            array(sizes, size_count, "sizes"),
                            array(arguments, argument_count, "arguments"));
  });
}

plait_error *plait_session_call(plait_session *session,
                                const plait_function_info *function,
                                const DLTensor *arguments,
                                size_t argument_count, const DLTensor *results,
                                size_t result_count) {
  return plait_session_call_limited(session, function, arguments,
                                    argument_count, results, result_count,
                                    nullptr);
}

plait_error *plait_session_actual_shapes(plait_session *session,
                                         DLTensor *results,
                                         size_t result_count) {
  return guard([&] {
    nonNull(session, "session")
        ->describeActualResults(array(results, result_count, "results"));
  });
}

plait_error *plait_session_call_limited(
    plait_session *session, const plait_function_info *function,
    const DLTensor *arguments, size_t argument_count, const DLTensor *results,
    size_t result_count, const plait_call_limits *limits) {
  return guard([&] {
    nonNull(session, "session")
        ->call(nonNull(function, "function"),
               array(arguments, argument_count, "arguments"),
               array(results, result_count, "results"), limits);
  });
}

plait_error *plait_session_reserve(plait_session *session,
                                   int64_t scratch_bytes) {
  return guard([&] { nonNull(session, "session")->reserve(scratch_bytes); });
}

int64_t plait_session_scratch_bytes(const plait_session *session) {
  return session ? session->scratchBytes() : 0;
}

plait_error *plait_session_release_scratch(plait_session *session) {
  return guard([&] { nonNull(session, "session")->releaseScratch(); });
}

plait_error *plait_session_state(plait_session *session, size_t index,
                                 DLTensor *tensor) {
  return guard([&] {
    *nonNull(tensor, "tensor") = nonNull(session, "session")->viewState(index);
  });
}

plait_error *plait_session_release_state(plait_session *session, size_t index) {
  return guard([&] { nonNull(session, "session")->releaseState(index); });
}

plait_error *plait_session_reset_state(plait_session *session) {
  return guard([&] { nonNull(session, "session")->resetState(); });
}

plait_error *plait_session_set_profiler(plait_session *session,
                                        plait_profiler profiler,
                                        void *user_data) {
  return guard(
      [&] { nonNull(session, "session")->setProfiler(profiler, user_data); });
}

plait_error *plait_session_set_observer(plait_session *session,
                                        plait_observer observer,
                                        void *user_data) {
  return guard(
      [&] { nonNull(session, "session")->setObserver(observer, user_data); });
}

//===-- Several processes -------------------------------------------------===//

plait_error *plait_session_set_communicator(plait_session *session,
                                            int communicator) {
  return guard([&] {
    nonNull(session, "session")->withRanks([&](Ranks &ranks) {
      ranks.setCommunicator(communicator);
    });
  });
}

plait_error *plait_session_join(plait_session *session,
                                const plait_function_info *function,
                                int32_t *rank) {
  return guard([&] {
    nonNull(rank, "rank");
    *rank =
        nonNull(session, "session")->joinRanks(nonNull(function, "function"));
  });
}

plait_error *plait_executable_bind_shards(const plait_executable *executable,
                                          const plait_weights *weights,
                                          int32_t rank,
                                          plait_executable **bound) {
  return withWeights(executable, weights, rank, bound);
}

plait_error *plait_session_decline(plait_session *session, const char *reason) {
  return guard([&] {
    nonNull(session, "session")->withRanks([&](Ranks &ranks) {
      ranks.decline(nonNull(reason, "reason"));
    });
  });
}

plait_error *plait_locate_shard(const plait_sharding_info *sharding,
                                int32_t rank, const char *name, int32_t ndim,
                                const int64_t *whole_shape, int64_t *starts,
                                int64_t *sizes) {
  return guard([&] {
    int64_t shard = shardOfRank(*nonNull(sharding, "sharding"), rank);
    size_t count = std::max(ndim, 0);
    locateShard(*sharding, shard, name ? name : "the tensor",
                array(whole_shape, count, "whole_shape"),
                array(starts, count, "starts").data(),
                array(sizes, count, "sizes").data());
  });
}

plait_error *plait_session_gather(plait_session *session,
                                  const plait_sharding_info *sharding,
                                  const DLTensor *shard, int32_t root,
                                  const DLTensor *whole) {
  return guard([&] {
    nonNull(session, "session")->withRanks([&](Ranks &ranks) {
      ranks.gather(sharding, *nonNull(shard, "shard"), root, whole);
    });
  });
}

plait_traffic plait_session_traffic(const plait_session *session) {
  return session ? session->traffic() : plait_traffic{};
}
