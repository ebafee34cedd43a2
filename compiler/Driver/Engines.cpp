#include "Driver/Engines.h"

#include "Executor/IR/Executor.h"
#include "Executor/RuntimeErrors.h"
#include "llvm/ADT/ScopeExit.h"

using namespace mlir;

namespace plait {

LogicalResult addEngines(ArrayRef<executor::Unit> units,
                         llvm::MemoryBufferRef file) {
  MLIRContext *context = units.front().module->getContext();
  plait_executable *loaded = nullptr;
  plait_error *error = plait_executable_load_borrowed(
      file.getBufferStart(), file.getBufferSize(), nullptr, nullptr,
      "the program", PLAIT_LOAD_ALLOW_UNSUPPORTED, &loaded);
  if (failed(executor::emitIfError(error, context)))
    return failure();
  llvm::scope_exit unload([&] { plait_executable_destroy(loaded); });

  size_t number = 0;
  for (executor::Unit unit : units)
    for (auto network : unit.module.getOps<executor::NetworkOp>()) {
      auto keep = [](void *op, const void *data, size_t size) {
        auto network = *static_cast<executor::NetworkOp *>(op);
        network.setEngineAttr(executor::keepBytes(
            network.getContext(), {static_cast<const char *>(data), size}));
      };
      error = plait_executable_build_engine(loaded, number++, keep, &network);
      if (failed(executor::emitIfError(error, context)))
        return failure();
    }
  return success();
}

} // namespace plait
