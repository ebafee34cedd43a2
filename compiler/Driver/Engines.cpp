#include "Driver/Engines.h"

#include "Executor/IR/Executor.h"
#include "plait/runtime.h"
#include "llvm/ADT/ScopeExit.h"

using namespace mlir;

namespace plait {

static LogicalResult check(plait_error *error, Location location) {
  if (!error)
    return success();
  emitError(location, plait_error_message(error));
  plait_error_destroy(error);
  return failure();
}

LogicalResult addEngines(ArrayRef<executor::Unit> units,
                         llvm::MemoryBufferRef file) {
  plait_executable *loaded = nullptr;
  Location unknown = UnknownLoc::get(units.front().module->getContext());
  if (failed(check(plait_executable_load_borrowed(
                       file.getBufferStart(), file.getBufferSize(), nullptr,
                       nullptr, "the program", PLAIT_LOAD_ALLOW_UNSUPPORTED,
                       &loaded),
                   unknown)))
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
      if (failed(check(
              plait_executable_build_engine(loaded, number++, keep, &network),
              unknown)))
        return failure();
    }
  return success();
}

} // namespace plait
