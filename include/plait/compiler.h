// Plait's compiler, for C: turns a StableHLO program in memory into the bytes
// of an executable file. Link with libplait_compiler.
//
//   plait_compiler *compiler = plait_compiler_create();
//   plait_compile_options *options = plait_compile_options_create();
//   plait_compile_options_set(options, "bound", "batch=1..32");
//   plait_compilation *result =
//       plait_compile(compiler, options, text, strlen(text), "model.mlir");
//   fputs(plait_compilation_diagnostics(result), stderr);
//   if (plait_compilation_status(result) == PLAIT_COMPILE_OK)
//     fwrite(plait_compilation_data(result), 1, plait_compilation_size(result),
//            file);
//   plait_compilation_destroy(result);
//   plait_compile_options_destroy(options);
//   plait_compiler_destroy(compiler);
//
// The handles may be destroyed in any order, and each destroy
// function accepts NULL.

#ifndef PLAIT_COMPILER_H
#define PLAIT_COMPILER_H

#include <dlpack/dlpack.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/// Caches a compilation task for each set of options. Any number of threads may
/// compile through one compiler at once.
typedef struct plait_compiler plait_compiler;
/// A list of options, by name and value.
typedef struct plait_compile_options plait_compile_options;
/// The outcome of one compilation: a status, messages and an executable.
typedef struct plait_compilation plait_compilation;

/// The values are the exit statuses of the `plait` command.
typedef enum plait_compile_status {
  PLAIT_COMPILE_OK = 0,
  /// The program is malformed or unsupported, or the options do not fit it.
  PLAIT_COMPILE_REFUSED = 1,
  /// An option has an unknown name or a malformed value.
  PLAIT_COMPILE_BAD_OPTION = 2,
  /// Plait crashed, or broke one of its own rules. The process can go on.
  PLAIT_COMPILE_BUG = 70,
} plait_compile_status;

plait_compiler *plait_compiler_create(void);
void plait_compiler_destroy(plait_compiler *compiler);

plait_compile_options *plait_compile_options_create(void);
void plait_compile_options_destroy(plait_compile_options *options);

/// Records an option, copying both strings; plait_compile checks it. A list is
/// separated by commas, and setting it again appends. Any other option keeps
/// its last value.
///
///   bound      list of NAME=MIN..MAX or NAME=MIN..TYPICAL..MAX; NAME may be a
///              product, such as batch*length
///   target     list of backends, by preference: tensorrt, cuda, cpu (the
///              default)
///   input      any (the default), stablehlo or tensorrt: the program's dialect
///   prefer-target  true or false: the first target gets all that it can run
///   device-arrays  true or false: callers keep their tensors on the GPU
///   keep-device-ir  true or false: PTX carries its LLVM IR, for tests
///   cpu        list of processors, such as x86-64-v3; default: this machine
///   host       native (the default) or lua: what runs between the kernels
///   entry      the functions to compile, with commas between; default: main,
///              or the only one
///   weights    a safetensors file, index or folder, whose tensors take the
///              place of the arguments of their names; set it again for more
///   state      list of arguments that a session keeps between calls: NAME,
///              NAME=FIRST_RESULT or NAME=none
///   memory-limit  the most scratch memory, such as 256MiB
///   specialize    true or false: hot sizes get static code at run time
///   specialize-for  list such as batch=1,8: sizes that get it now
///   opt-level  0 (plain loops), 1 (compiles quickly) or 2 (the default)
///   custom-call  list of the custom calls that will have a handler
///   flush-subnormals  true or false: calls take subnormal numbers as zero
///   tensorrt-precision  exact (the default), tf32, f16 or bf16, for products
///   tensorrt-workspace  the most memory for one of TensorRT's layers
///   build-engines  true or false: the file holds engines for this machine
///   force-default-slice-in-bounds  true or false: tensorrt.slice is clamped
///   keep-tokens  true or false: a token that the function takes or gives is
///              an empty array of booleans, rather than left out
///
/// For debugging; IR and timings go to standard error:
///
///   print-ir-before   list of pass names, or all
///   print-ir-after    list of pass names, or all
///   timing            true or false: report the time that each pass takes
///   keep-launches     true or false: loops inline no kernel, so that a
///                     profiler or an observer sees each
///   crash-reproducer  a file to write on PLAIT_COMPILE_BUG, and only then
///   plant-fault       a kernel, a kind of kernel, or weights, to make wrong
void plait_compile_options_set(plait_compile_options *options, const char *name,
                               const char *value);

/// Compiles `program`: StableHLO text, a portable VHLO artifact or jax.export's
/// serialized form. It needs no terminating zero and is not read after the
/// call. Messages call it `name`. `options` may be NULL for the defaults. Never
/// returns NULL.
plait_compilation *plait_compile(plait_compiler *compiler,
                                 const plait_compile_options *options,
                                 const void *program, size_t size,
                                 const char *name);

/// As plait_compile, but the outcome's data is the JSON that `plait explain
/// --json` prints, without a terminating zero.
plait_compilation *plait_explain(plait_compiler *compiler,
                                 const plait_compile_options *options,
                                 const void *program, size_t size,
                                 const char *name);

/// A compiler's pipeline for some options, which are checked once. Any number
/// of threads may compile through one task at once.
typedef struct plait_task plait_task;

/// `options` may be NULL. Never returns NULL.
plait_task *plait_task_create(plait_compiler *compiler,
                              const plait_compile_options *options);
void plait_task_destroy(plait_task *task);

/// What is wrong with the options, or NULL.
const char *plait_task_error(const plait_task *task);
/// All that decides the executable, defaults included, as one string.
const char *plait_task_options(const plait_task *task);

/// As plait_compile.
plait_compilation *plait_task_compile(const plait_task *task,
                                      const void *program, size_t size,
                                      const char *name);

/// One of the programs of a file.
typedef struct plait_program {
  const void *data;
  size_t size;
  /// What messages call it.
  const char *name;
  /// What the file calls its function. NULL keeps the program's own name.
  const char *function;
} plait_program;

/// Compiles into one file, whose functions share equal weights, and state of
/// equal names. Functions of one name may differ only in their sizes.
plait_compilation *plait_task_compile_several(const plait_task *task,
                                              const plait_program *programs,
                                              size_t count);

/// Also releases the diagnostics and the executable's bytes.
void plait_compilation_destroy(plait_compilation *compilation);

plait_compile_status
plait_compilation_status(const plait_compilation *compilation);

/// Errors and warnings, as "file:line:column: error: ..." or "error: ...", each
/// ending in a newline. Empty if there are none.
const char *plait_compilation_diagnostics(const plait_compilation *compilation);

/// One of those. Later versions append fields.
typedef struct plait_diagnostic {
  /// "error", "warning" or "note".
  const char *severity;
  /// Empty if there is no location.
  const char *file;
  /// Zero for a whole file.
  unsigned line, column;
  const char *message;
} plait_diagnostic;

const plait_diagnostic *const *
plait_compilation_diagnostic_list(const plait_compilation *compilation,
                                  size_t *count);

/// The executable file's bytes, aligned to a page so that the runtime can use
/// them where they are. NULL, with size 0, unless the status is
/// PLAIT_COMPILE_OK.
const void *plait_compilation_data(const plait_compilation *compilation);
size_t plait_compilation_size(const plait_compilation *compilation);

/// Checks a program's optimized code against unoptimized code, as `plait
/// verify` does. It serves one call at a time, and what a call returns lasts
/// until the next.
typedef struct plait_verifier plait_verifier;

typedef enum plait_verdict {
  /// Nothing differs by more than rounding, or there is no NaN.
  PLAIT_VERDICT_PASSED = 0,
  /// There is a fault, or a NaN.
  PLAIT_VERDICT_FOUND = 1,
  /// The program, an option or an argument was refused.
  PLAIT_VERDICT_REFUSED = 2,
  /// Plait crashed. The process can go on, but this verifier cannot.
  PLAIT_VERDICT_BUG = 70,
} plait_verdict;

/// Takes what plait_compile takes. Never returns NULL: if the program or an
/// option is refused, each verdict says so.
plait_verifier *plait_verifier_create(const plait_compile_options *options,
                                      const void *program, size_t size,
                                      const char *name);
void plait_verifier_destroy(plait_verifier *verifier);

/// Runs the program on arguments such as plait_session_call takes, and compares
/// each kernel's results and then the program's.
plait_verdict plait_verifier_compare(plait_verifier *verifier,
                                     const DLTensor *arguments, size_t count);

/// Looks for the first op whose result holds a NaN.
plait_verdict plait_verifier_find_nan(plait_verifier *verifier,
                                      const DLTensor *arguments, size_t count);

/// After plait_verifier_compare has found a fault: the text of a small program
/// that still has one, and arguments that show it. Otherwise NULL.
const char *plait_verifier_shrink(plait_verifier *verifier,
                                  const DLTensor **arguments, size_t *count);

/// What the latest call found, in lines like a compilation's diagnostics.
const char *plait_verifier_report(const plait_verifier *verifier);

#ifdef __cplusplus
}
#endif

#endif // PLAIT_COMPILER_H
