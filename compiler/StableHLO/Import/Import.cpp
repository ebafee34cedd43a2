// Tells the form of a program, and hands it to that form's reader: Text.cpp,
// Vhlo.cpp, or JaxExport.cpp, whose container holds VHLO. TextCheck and
// BytecodeCheck guard MLIR's own readers; Normalize.cpp comes after each.

#include "StableHLO/Import/Import.h"

#include "StableHLO/IR/Attributes.h"
#include "StableHLO/Import/ForeignDialects.h"
#include "StableHLO/Import/OtherFormats.h"
#include "StableHLO/Import/Readers.h"
#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

using namespace mlir;

namespace plait::stablehlo {

Location locationOf(llvm::MemoryBufferRef program, MLIRContext *context) {
  return FileLineColLoc::get(context, program.getBufferIdentifier(), 0, 0);
}

OwningOpRef<ModuleOp> importProgram(llvm::MemoryBufferRef program,
                                    MLIRContext *context) {
  context->loadDialect<func::FuncDialect, StablehloDialect>();
  loadForeignDialects(context);
  if (std::optional<StringRef> other =
          explainOtherFormat(program.getBuffer())) {
    emitError(locationOf(program, context)) << "the program is " << *other;
    return nullptr;
  }
  if (isJaxExport(program.getBuffer()))
    return importJaxExport(program, context);

  OwningOpRef<ModuleOp> module = isBytecode(program)
                                     ? readVhlo(program, context)
                                     : readText(program, context);
  if (!module || failed(normalize(*module)))
    return nullptr;
  for (auto function : module->getOps<func::FuncOp>()) {
    if (function.isPublic() && takesPlatformIndex(function)) {
      emitError(function.getLoc())
          << "the program was exported for several platforms, and only the "
             "result of Exported.serialize() says which; pass that instead";
      return nullptr;
    }
  }
  return module;
}

} // namespace plait::stablehlo
