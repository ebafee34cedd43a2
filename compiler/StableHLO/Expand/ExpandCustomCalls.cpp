#include "StableHLO/Builders/Builders.h"
#include "StableHLO/Expand/Passes.h"
#include "StableHLO/IR/CustomCalls.h"
#include "mlir/IR/PatternMatch.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;

namespace plait::stablehlo {

#define GEN_PASS_DEF_EXPANDCUSTOMCALLSPASS
#include "StableHLO/Expand/Passes.h.inc"

static StringAttr configurationOf(CustomCallOp call) {
  Attribute config = call->getAttr("mhlo.backend_config");
  config = config ? config : call.getBackendConfigAttr();
  if (auto text = dyn_cast_or_null<StringAttr>(config))
    return text;
  return StringAttr::get(call.getContext(),
                         config ? llvm::formatv("{0}", config).str() : "");
}

/// `table` has what the file says of each call: its name, configuration and
/// type.
static void expand(CustomCallOp call, SetVector<Attribute> &table) {
  IRRewriter rewriter(call);
  SmallVector<Value> operands =
      call.getOperands().drop_back(countShapeOperands(call));
  SmallVector<Type> types(call.getResultTypes());
  Attribute entry = rewriter.getArrayAttr(
      {call.getCallTargetNameAttr(), configurationOf(call),
       TypeAttr::get(
           rewriter.getFunctionType(ValueRange(operands).getTypes(), types))});
  table.insert(entry);

  operands.push_back(createZero(rewriter, call.getLoc(), rewriter.getI1Type()));
  types.push_back(operands.back().getType());
  auto library =
      LibraryCallOp::create(rewriter, call.getLoc(), types, kCallHandler,
                            operands, llvm::find(table, entry) - table.begin());
  if (call.getHasSideEffect())
    library->setAttr(kHasEffect, rewriter.getUnitAttr());
  rewriter.replaceOp(call, library.getResults().drop_back());
}

namespace {
struct ExpandCustomCallsPass
    : impl::ExpandCustomCallsPassBase<ExpandCustomCallsPass> {
  void runOnOperation() override {
    SetVector<Attribute> table;
    getOperation().walk([&](CustomCallOp call) {
      if (isHandled(call))
        expand(call, table);
    });
    if (!table.empty())
      getOperation()->setAttr(
          kCustomCalls, ArrayAttr::get(&getContext(), table.getArrayRef()));
  }
};
} // namespace

} // namespace plait::stablehlo
