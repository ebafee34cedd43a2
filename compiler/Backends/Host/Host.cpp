#include "Backends/Host/Host.h"

#include "Kernels/BackendMethods.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/DialectImplementation.h"
#include "mlir/Pass/PassManager.h"
#include "llvm/ADT/TypeSwitch.h"

#include <cmath>

using namespace mlir;

#include "Backends/Host/Dialect.cpp.inc"
#define GET_ATTRDEF_CLASSES
#include "Backends/Host/Attrs.cpp.inc"

namespace plait::host {

void HostDialect::initialize() { addAttributes<BackendAttr>(); }

bool BackendAttr::accepts(plan::InputKind kind) const {
  return kind == plan::InputKind::StableHLO;
}

static bool isSplatOrSize(Operation *op) {
  return kernels::isSplat(op) || isa<SizeOp>(op);
}

static bool isScalarArithmetic(Operation *op) {
  return (kernels::isElementwise(op) || isSplatOrSize(op)) &&
         shapeOf(op->getResult(0)).empty();
}

StringRef BackendAttr::findObstacle(Operation *op, const Ranges &) const {
  return isScalarArithmetic(op) ? "" : "it is no arithmetic on scalars";
}

/// Whether `use` hands a loop a value that its condition reads.
static bool feedsCondition(OpOperand &use) {
  auto loop = dyn_cast<scf::WhileOp>(use.getOwner()->getParentOp());
  return loop && isa<scf::YieldOp>(use.getOwner()) &&
         !loop.getBeforeArguments()[use.getOperandNumber()].hasOneUse();
}

/// Free for a scalar that only steers control. Any other is dear, since to take
/// it would split a fusion.
double BackendAttr::getCost(Operation *op, const Ranges &) const {
  constexpr size_t kMaxDependents = 64;
  SetVector<Operation *> dependents;
  dependents.insert(op);
  for (size_t next = 0; next < dependents.size(); ++next)
    for (OpOperand &use : dependents[next]->getUses()) {
      Operation *user = use.getOwner();
      if (isa<tensor::ExtractOp>(user) || feedsCondition(use))
        continue;
      if (!isScalarArithmetic(user) || dependents.size() == kMaxDependents)
        return HUGE_VAL;
      dependents.insert(user);
    }
  return 0;
}

bool BackendAttr::isRecomputable(Operation *op) const {
  return isSplatOrSize(op);
}

/// The whole cluster is one kernel, with its values in registers.
SymbolOpInterface BackendAttr::outline(plan::ClosedClusterOp &cluster,
                                       SymbolTable &module) const {
  return kernels::outlineAsKernel(cluster, module);
}

void BackendAttr::addPasses(plan::Phase phase, OpPassManager &passes) const {
  if (phase == plan::Phase::Generate)
    passes.addPass(createGeneratePass());
}

} // namespace plait::host
