#include "Kernels/OpKinds.h"

#include "Plan/IR/Plan.h"
#include "StableHLO/Builders/Bodies.h"
#include "StableHLO/Builders/Dimensions.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace plait::stablehlo;

namespace plait::kernels {

bool isElementwise(Operation *op) {
  return op->hasTrait<stablehlo::Elementwise>() || isa<BitcastConvertOp>(op);
}

bool isRearrangement(Operation *op) {
  return isa<BroadcastInDimOp, ReshapeOp, ReverseOp, SliceOp, TransposeOp>(op);
}

bool isReduction(Operation *op) {
  return isa<ConvolutionOp, DotGeneralOp, ReduceOp, ReduceWindowOp>(op);
}

bool worksOnRows(Operation *op) { return isa<ScanOp, SortOp>(op); }

bool isAlwaysStored(Operation *op) {
  return !overwrittenOperands(op).empty() || worksOnRows(op) || isa<SeedOp>(op);
}

bool isSplat(Operation *op) {
  auto constant = dyn_cast<ConstantOp>(op);
  return constant && isa<SplatElementsAttr>(constant.getValue());
}

bool isData(Operation *op) {
  return isa<plan::ConstantOp, plan::PreparedOp>(op) ||
         (isa<ConstantOp>(op) && !isSplat(op));
}

bool isGenerated(Operation *op) {
  return isa<SizeOp, BroadcastInDimOp, ConstantOp, IotaOp>(op);
}

static bool isPlain(const Window &window) {
  auto isZero = [](int64_t value) { return value == 0; };
  return llvm::all_of(window.padLow, isZero) &&
         llvm::all_of(window.padHigh, isZero) &&
         llvm::all_of(window.baseDilations, [](int64_t d) { return d == 1; }) &&
         !llvm::is_contained(window.reversal, true);
}

bool isDefined(Operation *op) {
  if (!llvm::all_of(op->getRegions(), isScalarArithmetic))
    return false;
  return TypeSwitch<Operation *, bool>(op)
      .Case<ConvolutionOp, ReduceWindowOp>(
          [](auto op) { return isPlain(op.getWindow()); })
      .Case([](GatherOp op) {
        // An empty slice has no element to give for a collapsed dimension.
        return product(shapeOf(op.getResult())) == 0 ||
               product(
                   pick(op.getSliceSizes(),
                        op.getDimensionNumbers().getCollapsedSliceDims())) == 1;
      })
      .Case<ConcatenateOp, ConstantOp, DynamicSliceOp, DynamicUpdateSliceOp,
            IotaOp, LibraryCallOp, PadOp, ReinterpretOp, ScanOp, ScatterOp,
            SeedOp, SizeOp, SortOp>([](auto) { return true; })
      .Default(isElementwise(op) || isRearrangement(op) || isReduction(op));
}

OperandRange overwrittenOperands(Operation *op) {
  return op->getOperands().take_front(
      isa<DynamicUpdateSliceOp, ScatterOp>(op) ? op->getNumResults() : 0);
}

} // namespace plait::kernels
