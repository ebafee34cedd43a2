// Text, bytecode and jax.export's container, up to a verified module.

#include "Driver/Registration.h"
#include "StableHLO/Import/Import.h"
#include "mlir/IR/Diagnostics.h"

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const char *data, size_t size) {
  // A new one for each input would take nine tenths of the time.
  constexpr int kInputsPerContext = 500;
  static std::unique_ptr<mlir::MLIRContext> context;
  if (static int count = 0; count++ % kInputsPerContext == 0) {
    context = plait::createContext();
    context->getDiagEngine().registerHandler(
        [](mlir::Diagnostic &diagnostic) { std::ignore = diagnostic.str(); });
  }
  plait::stablehlo::importProgram({{data, size}, "input"}, context.get());
  return 0;
}
