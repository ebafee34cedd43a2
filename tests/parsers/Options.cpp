// Lines of NAME=VALUE as options. Bounds are read by the pass that uses them.

#include "Driver/Options.h"

#include "Driver/Pipeline.h"
#include "Driver/Registration.h"
#include "StableHLO/Import/Import.h"
#include "mlir/Pass/PassManager.h"
#include "llvm/ADT/StringExtras.h"

using namespace plait;

constexpr llvm::StringLiteral kProgram = R"(
func.func @main(%x: tensor<?x?xf32> {tensorrt.dimension_names = {"0" = "m", "1" = "n"}},
                %count: tensor<1xi32>) -> (tensor<?x?xf32>, tensor<?xi32>) {
  %0 = stablehlo.dynamic_iota %count, dim = 0 : (tensor<1xi32>) -> tensor<?xi32>
  return %x, %0 : tensor<?x?xf32>, tensor<?xi32>
})";

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const char *data, size_t size) {
  TaskOptions options;
  for (llvm::StringRef line : llvm::split({data, size}, '\n')) {
    auto [name, value] = line.split('=');
    // It would open files.
    if (name != "weights")
      llvm::consumeError(options.set(name, value));
  }
  if (llvm::errorToBool(checkValues(options.compile)))
    return 0;
  std::ignore = toString(options.compile);

  std::unique_ptr<mlir::MLIRContext> context = createContext();
  context->getDiagEngine().registerHandler([](mlir::Diagnostic &) {});
  auto module = stablehlo::importProgram({kProgram, "input"}, context.get());
  auto passes = mlir::PassManager::on<mlir::ModuleOp>(
      context.get(), mlir::OpPassManager::Nesting::Implicit);
  addStages(passes, Stage::Legalize, Stage::Size, options.compile);
  std::ignore = passes.run(*module);
  return 0;
}
