/* Loads and runs Plait executables. Link with -lplait_runtime.
 *
 * A function that can fail returns NULL on success, and otherwise an error that
 * the caller destroys. Destroying NULL does nothing. No exception or abort
 * leaves the library. */

#ifndef PLAIT_RUNTIME_H
#define PLAIT_RUNTIME_H

#include <dlpack/dlpack.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/** The library's version, such as "0.1.0". */
const char *plait_version(void);

/*===-- Errors ------------------------------------------------------------===*/

typedef struct plait_error plait_error;

/** Later versions may add codes. */
typedef enum plait_status {
  PLAIT_OK = 0,
  /** A tensor does not fit the signature, or the API was misused. */
  PLAIT_INVALID_ARGUMENT = 1,
  /** A file could not be read or written. */
  PLAIT_IO_ERROR = 2,
  /** The bytes are no Plait executable, or a damaged one. */
  PLAIT_INVALID_FILE = 3,
  /** The executable needs another processor, a module or a newer runtime. */
  PLAIT_UNSUPPORTED = 4,
  PLAIT_OUT_OF_MEMORY = 5,
  /** The program itself reported a failure. */
  PLAIT_EXECUTION_FAILED = 6,
  /** A bug in Plait. */
  PLAIT_INTERNAL_ERROR = 7,
  /** The call was stopped by one of its plait_call_limits. */
  PLAIT_DEADLINE_EXCEEDED = 8,
  PLAIT_CANCELLED = 9
} plait_status;

/** PLAIT_OK for NULL. */
plait_status plait_error_status(const plait_error *error);
/** Lives as long as the error. Empty for NULL. */
const char *plait_error_message(const plait_error *error);
void plait_error_destroy(plait_error *error);

/*===-- Tensors -----------------------------------------------------------===*/

/** DLPack's type code for booleans, which have 8 bits. It equals kDLBool, which
 * DLPack's headers before 0.8 lack. */
#define PLAIT_DL_BOOL 6

/** DLPack's type codes for narrow floats, which its headers before 1.1 lack. An
 * element of fewer than 8 bits, integers too, lies in the low bits of a byte of
 * its own, as in DLPack's padded form and in ml_dtypes. */
#define PLAIT_DL_F8E3M4 7
#define PLAIT_DL_F8E4M3 8
#define PLAIT_DL_F8E4M3B11FNUZ 9
#define PLAIT_DL_F8E4M3FN 10
#define PLAIT_DL_F8E4M3FNUZ 11
#define PLAIT_DL_F8E5M2 12
#define PLAIT_DL_F8E5M2FNUZ 13
#define PLAIT_DL_F8E8M0FNU 14
#define PLAIT_DL_F6E2M3FN 15
#define PLAIT_DL_F6E3M2FN 16
#define PLAIT_DL_F4E2M1FN 17

/** Such as "f32", "bf16", "f8E4M3FN", "c64", "u8" or "bool". NULL for a type
 * that Plait lacks. */
const char *plait_dtype_name(DLDataType dtype);

/** The bytes that a dense tensor of this type and shape occupies, or -1 if a
 * size is negative or the product overflows. */
int64_t plait_tensor_bytes(const DLTensor *tensor);

/*===-- Descriptions ------------------------------------------------------===*/

/* The executable owns these structures and all that they point to. Later
 * versions append fields, so use them only through the pointers that the
 * library hands out. */

/** Stands for a size that is not known before a call. */
#define PLAIT_DYNAMIC (-1)
/** Stands for the upper bound of something that has none. */
#define PLAIT_UNBOUNDED INT64_MAX

/** How a whole tensor is divided among ranks. Functions take and give shards.
 */
typedef struct plait_sharding_info {
  /** Of the whole. */
  int32_t ndim;
  /** For each of its dimensions: into how many equal parts it is cut, and by
   * which axes of the mesh, such as "x" or "x*y". */
  const int64_t *parts;
  const char *const *axes;
  /** For each of the ranks, the row-major number of its shard. */
  int32_t ranks;
  const int32_t *shards;
  /** Whether the whole has one more dimension than a shard, in front, with a
   * row for each rank. So it is for a program that is written for replicas. */
  int32_t is_stacked;
} plait_sharding_info;

/** The processes, or ranks, that run a function together. */
typedef struct plait_mesh_info {
  int32_t ranks;
  size_t axis_count;
  const char *const *axis_names;
  const int64_t *axis_sizes;
  /** Whether each rank computes everything, so that any number will do. */
  int32_t is_replicated;
  /** Whether its calls are collective. If not, they use no MPI. */
  int32_t needs_mpi;
} plait_mesh_info;

/** An argument or a result. */
typedef struct plait_tensor_info {
  /** Empty where the program gives none. */
  const char *name;
  DLDataType dtype;
  int32_t rank;
  /** Each size, or PLAIT_DYNAMIC. */
  const int64_t *shape;
  /** Each size as text, such as "384" or "2*n + 1". */
  const char *const *shape_text;
  /** Whether the program says that its caller gives this argument up. */
  int32_t is_donated;
  /** NULL if every rank has all of it. */
  const plait_sharding_info *sharding;
} plait_tensor_info;

/** A named size and its inclusive bounds. */
typedef struct plait_symbol_info {
  const char *name;
  int64_t min;
  int64_t typical;
  /** May be PLAIT_UNBOUNDED. */
  int64_t max;
  /** The argument that it is read from. */
  size_t argument;
  /** If it is one of that argument's values, which, in row-major order. -1 if
   * it follows from the shape. */
  int64_t element;
} plait_symbol_info;

/** An entry point. Several may have one name, and then differ only in their
 * shapes: a call of any of them takes the first that fits. */
typedef struct plait_function_info {
  const char *name;
  /** Such as "main(x: f32[n, 3]) -> f32[n]". */
  const char *signature;
  size_t argument_count;
  const plait_tensor_info *const *arguments;
  size_t result_count;
  const plait_tensor_info *const *results;
  size_t symbol_count;
  const plait_symbol_info *const *symbols;
  /** The most scratch memory that a call needs. May be PLAIT_UNBOUNDED. */
  int64_t max_scratch_bytes;
  /** JSON that says how arguments and results nest in Python. May be empty. */
  const char *tree;
  /** Whether a result's size is known only after the call; see
   * plait_session_actual_shapes. */
  int32_t decides_shapes;
  /** As `max_scratch_bytes`, on a GPU. Copies of the caller's tensors and the
   * libraries' workspace come on top. */
  int64_t max_device_scratch_bytes;
  /** NULL unless the program was written for a mesh or for replicas. */
  const plait_mesh_info *mesh;
} plait_function_info;

/** A host program in Lua. */
typedef struct plait_script_info {
  /** What it serves, such as "main" or "main: batch = 1". */
  const char *name;
  const char *text;
} plait_script_info;

/** The program's code for one kind of processor. */
typedef struct plait_variant_info {
  const char *architecture;
  const char *cpu;
  size_t feature_count;
  const char *const *features;
  /** "tensorrt" or "cuda" if it also needs that, and else empty. */
  const char *device;
  /** None if the host program is native code. */
  size_t script_count;
  const plait_script_info *const *scripts;
} plait_variant_info;

/** A stretch of the file that holds code or data. */
typedef struct plait_segment_info {
  const char *name;
  /** "read-only", "code", "lua", "ir", for state "mutable" or "uninitialized",
   * or for a GPU "device-data", "device-code", "network" or "engine". */
  const char *access;
  int64_t bytes;
  int64_t alignment;
} plait_segment_info;

typedef struct plait_kernel_info {
  const char *name;
  /** Its schedule and result types. */
  const char *summary;
  /** Where in the source it comes from. */
  const char *location;
  /** Whether it runs on a GPU, where its buffers then are. */
  int32_t on_device;
} plait_kernel_info;

typedef struct plait_executable_info {
  /** What error messages call the executable. */
  const char *name;
  const char *producer;
  uint32_t format_version;
  int64_t file_bytes;
  int64_t weight_bytes;
  /** There is at least one function, and the first is the main one. */
  size_t function_count;
  const plait_function_info *const *functions;
  /** The backends that hold part of the program. */
  size_t target_count;
  const char *const *targets;
  /** The optional runtime modules that the program needs. */
  size_t module_count;
  const char *const *modules;
  /** In order of preference. */
  size_t variant_count;
  const plait_variant_info *const *variants;
  /** The one that runs here. NULL only with PLAIT_LOAD_ALLOW_UNSUPPORTED. */
  const plait_variant_info *chosen_variant;
  size_t segment_count;
  const plait_segment_info *const *segments;
  size_t kernel_count;
  const plait_kernel_info *const *kernels;
  /** The custom calls whose handlers it needs. */
  size_t handler_count;
  const char *const *handlers;
  /** The tensors that each session keeps between calls. */
  size_t state_count;
  const plait_tensor_info *const *states;
  /** The sizes that have code of their own, such as "main: batch = 1". */
  size_t specialization_count;
  const char *const *specializations;
  /** Whether hot sizes get such code at run time, given the compiler. */
  int32_t specializes;
  /** NULL, or why it runs without a GPU, or without TensorRT, although it has
   * code for that. */
  const char *fallback;
  /** Whether the code that runs here uses a GPU. */
  int32_t uses_gpu;
  /** The networks for TensorRT in all variants. */
  size_t network_count;
  /** What runs them here, such as "ONNX Runtime 1.32.0", or NULL. */
  const char *provider;
} plait_executable_info;

/*===-- Custom calls ------------------------------------------------------===*/

/** One run of a custom call. Tensors are dense and row-major, whatever layouts
 * the program states, and need not be aligned. Later versions append fields. */
typedef struct plait_custom_call {
  const char *name;
  /** Its backend_config, with a zero after it. A dictionary is MLIR text. */
  const char *config;
  size_t config_size;
  const DLTensor *operands;
  size_t operand_count;
  const DLTensor *results;
  size_t result_count;
  /** As registered. */
  void *user_data;
} plait_custom_call;

/** Writes all of each result, and returns NULL. Or returns a message, which is
 * copied at once; the call then fails with PLAIT_EXECUTION_FAILED. It runs on
 * the thread that makes the call. */
typedef const char *(*plait_handler)(const plait_custom_call *call);

/** Serves the executables that are loaded from now on. The compile option
 * custom-call must name the call too. */
plait_error *plait_register_handler(const char *name, plait_handler handler,
                                    void *user_data);

typedef struct plait_handler_entry {
  const char *name;
  plait_handler handler;
  void *user_data;
} plait_handler_entry;

/** What a shared library of handlers defines. A NULL name ends it. */
// NOLINTNEXTLINE(readability-identifier-naming)
extern const plait_handler_entry plait_handlers[];

/** Registers the handlers of a shared library, which stays open. `entries`,
 * unless it is NULL, gets the library's table. */
plait_error *plait_load_handlers(const char *path,
                                 const plait_handler_entry **entries);

/*===-- Weights -----------------------------------------------------------===*/

/** Named tensors. They never change, and any threads may share them. */
typedef struct plait_weights plait_weights;

/** Maps safetensors files. Each path is such a file, the JSON index of sharded
 * ones, or a folder with either. They must not be written while in use. */
plait_error *plait_weights_open(const char *const *paths, size_t count,
                                plait_weights **weights);
/** Takes a copy of one file's bytes. Messages use `name`, which may be NULL. */
plait_error *plait_weights_open_copy(const void *data, size_t size,
                                     const char *name, plait_weights **weights);
void plait_weights_destroy(plait_weights *weights);

/** In the order of their names, and NULL after the last. `name` may be NULL.
 * A tensor of a type that Plait lacks is all zeros, and matching it fails. */
const DLTensor *plait_weights_get(const plait_weights *weights, size_t index,
                                  const char **name);

/** Finds the weight, or NULL, for each of a function's arguments by its name.
 * It is an error if only some of the arrays in one parameter have one. */
plait_error *plait_weights_match(const plait_weights *weights,
                                 const char *const *names, size_t count,
                                 const DLTensor **found);

/*===-- Executables -------------------------------------------------------===*/

/** A compiled program. It never changes, and any threads may share it. It holds
 * machine code: load only files that you trust. */
typedef struct plait_executable plait_executable;

/** A flag for loading. An executable that this machine cannot run can still be
 * described and saved; plait_session_create reports why it cannot run. */
#define PLAIT_LOAD_ALLOW_UNSUPPORTED 1u

/** Maps a file, and verifies all of it. While it is loaded the file may be
 * deleted or replaced, but not written in place. */
plait_error *plait_executable_load(const char *path, uint32_t flags,
                                   plait_executable **executable);

/** Loads a copy of a file's bytes. Messages use `name`, which may be NULL. */
plait_error *plait_executable_load_copy(const void *data, size_t size,
                                        const char *name, uint32_t flags,
                                        plait_executable **executable);

/** Loads a file's bytes where they are: at a multiple of 4096. Unless it is
 * NULL, `release(owner)` is called exactly once, when the bytes are no longer
 * needed, even if loading fails. */
plait_error *plait_executable_load_borrowed(const void *data, size_t size,
                                            void (*release)(void *owner),
                                            void *owner, const char *name,
                                            uint32_t flags,
                                            plait_executable **executable);

/** Makes another executable of the same file, whose functions no longer take
 * the arguments that are named in `weights`, and whose state starts as the
 * weights of its names. It keeps the weights alive; saving leaves them out. */
plait_error *plait_executable_bind_weights(const plait_executable *executable,
                                           const plait_weights *weights,
                                           plait_executable **bound);

/** Writes the file atomically: on failure `path` stays as it was. */
plait_error *plait_executable_save(const plait_executable *executable,
                                   const char *path);

const plait_executable_info *
plait_executable_describe(const plait_executable *executable);

/** A NULL `name` finds the main function. */
plait_error *
plait_executable_find_function(const plait_executable *executable,
                               const char *name,
                               const plait_function_info **function);

typedef void (*plait_engine_receiver)(void *user_data, const void *data,
                                      size_t size);

/** Has TensorRT build one of the networks for the first GPU now, and not at its
 * first call. The engine goes into the cache, and to `receive` unless that is
 * NULL. */
plait_error *plait_executable_build_engine(const plait_executable *executable,
                                           size_t network,
                                           plait_engine_receiver receive,
                                           void *user_data);

/** Its sessions keep the executable and its descriptions alive. */
void plait_executable_destroy(plait_executable *executable);

/*===-- Compiling at run time ---------------------------------------------===*/

/** A part of a program that a file carries as IR, and the sizes of a call.
 * Later versions append fields. */
typedef struct plait_cluster {
  const char *producer;
  const char *metadata;
  const void *ir;
  size_t ir_size;
  /** The value of each of the function's symbols. */
  const int64_t *sizes;
  size_t size_count;
} plait_cluster;

/** Returns an executable whose main function takes the cluster's place, or
 * NULL to keep the general code. It runs on a background thread. */
typedef plait_executable *(*plait_cluster_compiler)(
    const plait_cluster *cluster);

/** Loading the compiler's library registers one for the producer "cpu". */
plait_error *plait_register_compiler(const char *producer,
                                     plait_cluster_compiler compiler);

/** Waits for the background compiles that calls so far have asked for, and
 * returns how many sizes have got code in this way. No call needs this. */
size_t
plait_executable_await_specializations(const plait_executable *executable);

/*===-- Memory on a GPU ---------------------------------------------------===*/

/* These are for a caller that does not use CUDA itself. */

/** Fails, and says why, if there is no GPU. */
plait_error *plait_device_count(int32_t *count);
/** Gives a dense tensor, whose type and shape are set, new memory on a GPU:
 * sets `data` and `device`. */
plait_error *plait_device_allocate(int32_t device, DLTensor *tensor);
/** Waits for the GPU. Up to 256 MiB are kept for later tensors. */
void plait_device_free(int32_t device, void *data);
/** Copies a dense tensor to the host. No stream may still be writing it. */
plait_error *plait_device_read(const DLTensor *tensor, void *target);
/** Fills a dense tensor from the host. No stream may still be using it. */
plait_error *plait_device_write(const DLTensor *tensor, const void *source);

/*===-- Sessions ----------------------------------------------------------===*/

/** Owns scratch memory and state, and serves one call at a time. For calls
 * from several threads at once, create a session for each. */
typedef struct plait_session plait_session;

plait_error *plait_session_create(const plait_executable *executable,
                                  plait_session **session);
void plait_session_destroy(plait_session *session);

/** Sets the most threads that a call uses, the caller's among them. 0 restores
 * the default: the environment's PLAIT_THREADS, or else the cores that this
 * process may use. */
plait_error *plait_session_set_threads(plait_session *session, int32_t threads);
int32_t plait_session_threads(const plait_session *session);

/** For an executable whose chosen variant has a `device`: the number of the GPU
 * that the session's calls use, at first 0, and their CUstream or cudaStream_t.
 * With NULL the session has a stream of its own, and a call waits for its work;
 * name a default stream by CU_STREAM_LEGACY or CU_STREAM_PER_THREAD. On any
 * stream of the caller's but that last, a call whose results are all on the GPU
 * returns without waiting. The stream must live until another is set or the
 * session ends. */
plait_error *plait_session_set_stream(plait_session *session, int32_t device,
                                      void *stream);

/** Checks the arguments' types and shapes, and describes the results that they
 * lead to. The `shape` of each result must point to room for that result's
 * rank. Fills in the sizes, and every other field but `data`. */
plait_error *plait_session_result_shapes(plait_session *session,
                                         const plait_function_info *function,
                                         const DLTensor *arguments,
                                         size_t argument_count,
                                         DLTensor *results,
                                         size_t result_count);

/** Describes, in the same way, the arguments that give the function's symbols
 * the values in `sizes`. */
plait_error *plait_session_argument_shapes(plait_session *session,
                                           const plait_function_info *function,
                                           const int64_t *sizes,
                                           size_t size_count,
                                           DLTensor *arguments,
                                           size_t argument_count);

/** Checks all tensors, and runs the function. They are dense, row-major and in
 * host memory or on the session's GPU, at any alignment; no result overlaps
 * another tensor. Arguments are only read. The calling thread needs 560 KiB of
 * free stack. A call allocates only if it needs more scratch memory or threads
 * than before. */
plait_error *plait_session_call(plait_session *session,
                                const plait_function_info *function,
                                const DLTensor *arguments,
                                size_t argument_count, const DLTensor *results,
                                size_t result_count);

/** Where a function `decides_shapes`, plait_session_result_shapes gives the
 * room that each result needs. Right after the call, this describes the results
 * as they are: dense, and at the start of that room. */
plait_error *plait_session_actual_shapes(plait_session *session,
                                         DLTensor *results,
                                         size_t result_count);

/** What can stop a call. Each field may be zero. */
typedef struct plait_call_limits {
  /** A time on CLOCK_MONOTONIC. */
  int64_t deadline_ns;
  /** Stops the call once another thread or a signal handler has set it. */
  const volatile int *cancel;
  /** Is asked very often, on the calling thread. */
  int (*should_stop)(void *user_data);
  void *user_data;
} plait_call_limits;

/** The same, but looks at `limits` at each trip of a loop, before each kernel
 * that could use threads and, given a deadline or a flag, at the start. After a
 * stop the results and the state are undefined, and the session can go on. */
plait_error *plait_session_call_limited(
    plait_session *session, const plait_function_info *function,
    const DLTensor *arguments, size_t argument_count, const DLTensor *results,
    size_t result_count, const plait_call_limits *limits);

/** Spares the first calls their delays: allocates this much scratch memory,
 * such as a function's max_scratch_bytes, touches its pages and those of the
 * weights, and starts the session's threads. */
plait_error *plait_session_reserve(plait_session *session,
                                   int64_t scratch_bytes);

/** The scratch memory that the session holds now. */
int64_t plait_session_scratch_bytes(const plait_session *session);
/** Returns it to the system. The next call allocates what it needs. */
plait_error *plait_session_release_scratch(plait_session *session);

/** One of the executable's `states`, in the session's own memory. Between calls
 * it may be read and written. */
plait_error *plait_session_state(plait_session *session, size_t index,
                                 DLTensor *tensor);
/** Ends the use of one such view. While there is any, each call on a GPU copies
 * the tensor there and back. Any thread may do this at any time. */
plait_error *plait_session_release_state(plait_session *session, size_t index);
/** Gives all state its first value again. */
plait_error *plait_session_reset_state(plait_session *session);

/** Hears of each kernel that has run: its index among the executable's kernels,
 * and its start and end on CLOCK_MONOTONIC. */
typedef void (*plait_profiler)(void *user_data, size_t kernel, int64_t start_ns,
                               int64_t end_ns);

/** The profiler runs on the thread that makes the call. NULL ends profiling. */
plait_error *plait_session_set_profiler(plait_session *session,
                                        plait_profiler profiler,
                                        void *user_data);

/** Hears of each kernel before it runs, and again after. `buffers` points to
 * its inputs and then its results, whose types only the compiler knows. */
typedef void (*plait_observer)(void *user_data, size_t kernel, int has_run,
                               void *const *buffers);

/** The observer runs on the thread that makes the call. NULL ends observing. */
plait_error *plait_session_set_observer(plait_session *session,
                                        plait_observer observer,
                                        void *user_data);

/*===-- Several processes -------------------------------------------------===*/

/* A call of a function whose mesh `needs_mpi` is collective: all ranks make it,
 * in the same order as their other collective calls, and it succeeds or fails
 * on all of them. Plait starts MPI unless the caller has, and then also ends
 * it. */

/** Collective. Has the session use a communicator other than MPI_COMM_WORLD.
 * Pass MPI_Comm_c2f(communicator), which is an int in every MPI. Plait works on
 * a duplicate, which it keeps until MPI ends. */
plait_error *plait_session_set_communicator(plait_session *session,
                                            int communicator);

/** Collective. Checks that the ranks have the same file, and are as many as the
 * function needs, which each call does too. Gives the number of this rank. */
plait_error *plait_session_join(plait_session *session,
                                const plait_function_info *function,
                                int32_t *rank);

/** As plait_executable_bind_weights, which wants a shard for a sharded
 * argument, but takes one rank's shards of whole weights. */
plait_error *plait_executable_bind_shards(const plait_executable *executable,
                                          const plait_weights *weights,
                                          int32_t rank,
                                          plait_executable **bound);

/** Takes the place of a collective call that this rank cannot make. On the
 * other ranks that call then fails with `reason`, and does not wait. */
plait_error *plait_session_decline(plait_session *session, const char *reason);

/** Finds a rank's shard in a whole tensor: its first index and its size in each
 * of the `ndim` dimensions. Messages call the tensor `name`. */
plait_error *plait_locate_shard(const plait_sharding_info *sharding,
                                int32_t rank, const char *name, int32_t ndim,
                                const int64_t *whole_shape, int64_t *starts,
                                int64_t *sizes);

/** Stands for the root of a gather that gives every rank the whole. */
#define PLAIT_EVERY_RANK (-1)

/** Collective. Puts dense shards in host memory together, on the rank `root`;
 * the others may pass a NULL `whole`. Without a sharding, the whole is the
 * tensor of rank 0. */
plait_error *plait_session_gather(plait_session *session,
                                  const plait_sharding_info *sharding,
                                  const DLTensor *shard, int32_t root,
                                  const DLTensor *whole);

/** What this rank has handed to MPI in the session's latest call. */
typedef struct plait_traffic {
  /** A collective counts as one, whatever MPI makes of it. */
  int64_t messages;
  int64_t bytes;
} plait_traffic;

plait_traffic plait_session_traffic(const plait_session *session);

#ifdef __cplusplus
}
#endif

#endif /* PLAIT_RUNTIME_H */
