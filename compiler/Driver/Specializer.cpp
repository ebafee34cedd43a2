// The compiler's side of `--specialize`: it generates a file's kernels again,
// for the sizes of a call. Loading this library hands it to the runtime.

#include "Driver/CrashGuard.h"
#include "Driver/Pipeline.h"
#include "Driver/Registration.h"
#include "Executor/FileWriter.h"
#include "Executor/IR/Executor.h"
#include "Sizes/Substitute.h"
#include "mlir/Parser/Parser.h"
#include "plait/runtime.h"

using namespace mlir;

namespace plait {
namespace {

/// Sizes below `smallest` stay symbolic.
std::unique_ptr<llvm::WritableMemoryBuffer>
generate(const plait_cluster &cluster, int64_t smallest, CrashGuard &guard) {
  std::unique_ptr<MLIRContext> context = createContext();
  guard.shareThreadsWith(*context);
  context->getDiagEngine().registerHandler([](Diagnostic &) {});
  // The lexer needs a NUL after the text, hence the copy.
  OwningOpRef<ModuleOp> module = parseSourceString<ModuleOp>(
      std::string(static_cast<const char *>(cluster.ir), cluster.ir_size),
      context.get());
  auto options = CompileOptions::createFromString(cluster.metadata);
  if (!module || !options)
    return nullptr;

  llvm::StringMap<int64_t> values;
  for (auto [symbol, value] : llvm::zip(
           symbolsOf(*module), ArrayRef(cluster.sizes, cluster.size_count)))
    if (value >= smallest)
      values[symbol.getName()] = value;
  substituteSizes(*module, values);
  PassManager passes(context.get());
  addStages(passes, Stage::Generate, Stage::Emit, *options);
  if (failed(passes.run(*module)))
    return nullptr;
  return executor::writeExecutable(executor::Unit{*module});
}

/// After any failure the general code goes on serving.
plait_executable *specialize(const plait_cluster *cluster) {
  std::unique_ptr<llvm::WritableMemoryBuffer> file;
  CrashGuard guard;
  guard.run([&] {
    file = generate(*cluster, /*smallest=*/0, guard);
    // A size of 0 or 1 takes away a loop, which a fused kernel may rely on.
    if (!file)
      file = generate(*cluster, /*smallest=*/2, guard);
  });
  plait_executable *code = nullptr;
  if (file && !guard.getBug())
    plait_error_destroy(plait_executable_load_copy(
        file->getBufferStart(), file->getBufferSize(), nullptr, 0, &code));
  return code;
}

[[gnu::constructor]] void registerSpecializer() {
  plait_error_destroy(
      plait_register_compiler(executor::kProducer.str().c_str(), specialize));
}

} // namespace
} // namespace plait
