#include "Backends/TensorRT/TensorRT.h"

#include "StableHLO/IR/CustomCalls.h"
#include "StableHLO/IR/Ops.h"
#include "mlir/IR/Verifier.h"

using namespace mlir;

namespace plait::tensorrt {

#define GEN_PASS_DEF_NAMEPLUGINSPASS
#include "Backends/TensorRT/Passes.h.inc"

static LogicalResult replaceByPlugin(stablehlo::CustomCallOp call) {
  StringRef name = call.getCallTargetName();
  if (!name.consume_front(kPluginPrefix))
    return success();
  if (call.getHasSideEffect() || call.getNumResults() == 0)
    return emitError(call.getLoc())
           << "the plugin " << name
           << " needs a result, and cannot have a side effect";
  NamedAttrList fields;
  for (StringRef holder : {"backend_config", "mhlo.backend_config"})
    if (auto config = call->getAttrOfType<DictionaryAttr>(holder))
      fields.append(config.getValue());
  auto take = [&](StringRef field, StringRef otherwise) {
    auto text = dyn_cast_or_null<StringAttr>(fields.get(field));
    fields.erase(field);
    return text ? text.getValue() : otherwise;
  };
  StringRef version = take("plugin_version", "1");
  StringRef space = take("plugin_namespace", "");
  return verify(IRRewriter(call).replaceOpWithNewOp<OpaquePluginOp>(
      call, call.getResultTypes(), name, version, space,
      fields.getDictionary(call.getContext()),
      call.getOperands().drop_back(stablehlo::countShapeOperands(call))));
}

namespace {
struct NamePluginsPass : impl::NamePluginsPassBase<NamePluginsPass> {
  void runOnOperation() override {
    if (getOperation()
            .walk([](stablehlo::CustomCallOp call) -> WalkResult {
              return replaceByPlugin(call);
            })
            .wasInterrupted())
      signalPassFailure();
  }
};
} // namespace

} // namespace plait::tensorrt
