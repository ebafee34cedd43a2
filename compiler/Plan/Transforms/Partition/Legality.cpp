#include "Plan/Transforms/Partition/Legality.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;

namespace plait::plan {

bool isControl(Operation *op) {
  return isa<scf::SCFDialect, arith::ArithDialect, func::FuncDialect>(
             op->getDialect()) ||
         isa<tensor::ExtractOp>(op);
}

Legality::Legality(Backend backend, const Ranges &ranges)
    : backend(backend), ranges(ranges), target(*backend.getContext()) {
  target.markUnknownOpDynamicallyLegal(
      [this](Operation *op) { return !needsRewriting(op); });
  RewritePatternSet patterns(backend.getContext());
  backend.addRewrites(patterns);
  rewrites = std::move(patterns);
}

/// An op is judged along with all that is nested in it.
bool Legality::needsRewriting(Operation *op) const {
  return !isControl(op) && isControl(op->getParentOp()) &&
         !backend.findObstacle(op, ranges).empty();
}

SmallVector<Operation *> Legality::findCandidates(func::FuncOp function) const {
  SmallVector<Operation *> candidates;
  function.walk([&](Operation *op) {
    if (rewrites.getOpSpecificNativePatterns().contains(op->getName()) &&
        needsRewriting(op))
      candidates.push_back(op);
  });
  return candidates;
}

static ConversionConfig withoutFolding() {
  ConversionConfig config;
  config.foldingMode = DialectConversionFoldingMode::Never;
  return config;
}

void Legality::rehearse(func::FuncOp function) {
  SmallVector<Operation *> candidates = findCandidates(function);
  if (candidates.empty())
    return;
  ConversionConfig config = withoutFolding();
  config.legalizableOps = &rewritable;
  if (failed(applyAnalysisConversion(candidates, target, rewrites, config)))
    rewritable.clear();
}

LogicalResult Legality::convert(func::FuncOp function) const {
  return applyFullConversion(findCandidates(function), target, rewrites,
                             withoutFolding());
}

} // namespace plait::plan
