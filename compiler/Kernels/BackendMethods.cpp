#include "Kernels/BackendMethods.h"

#include "Kernels/Kernel.h"

using namespace mlir;

namespace plait::kernels {

double nanosecondsOf(Operation *op, const Ranges &ranges,
                     const Work &perNanosecond) {
  Work work = workOf(op, ranges);
  return work.operations / perNanosecond.operations +
         work.multiplyAdds / perNanosecond.multiplyAdds;
}

double shareOfLaunch(Operation *op, double launch) {
  if (isReduction(op) || isAlwaysStored(op))
    return launch;
  // About ten light ops share a launch.
  return isRearrangement(op) ? 0 : launch / 10;
}

SymbolOpInterface outlineAsKernel(plan::ClosedClusterOp &cluster,
                                  SymbolTable &module, StringRef kind) {
  SymbolOpInterface function = plan::outlineAsFunction(cluster, module, kind);
  MLIRContext *context = function->getContext();
  function->setAttr(kKernel, UnitAttr::get(context));
  function->setAttr(plan::kScratch, SizeAttr::get(context, 0));
  return function;
}

} // namespace plait::kernels
