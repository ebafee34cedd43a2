#include "Plan/Transforms/Passes.h"

using namespace mlir;

namespace plait::plan {

#define GEN_PASS_DEF_OUTLINECLUSTERSPASS
#include "Plan/Transforms/Passes.h.inc"

namespace {

struct OutlineClustersPass
    : impl::OutlineClustersPassBase<OutlineClustersPass> {
  void runOnOperation() override {
    SmallVector<ClosedClusterOp> clusters;
    getOperation().walk(
        [&](ClosedClusterOp cluster) { clusters.push_back(cluster); });

    SymbolTableCollection symbols;
    for (ClosedClusterOp cluster : clusters) {
      Backend backend = cluster.getBackend();
      ModuleOp module = moduleFor(backend, getOperation());
      SymbolOpInterface callee =
          backend.outline(cluster, symbols.getSymbolTable(module));
      OpBuilder builder(cluster);
      auto call = CallOp::create(
          builder, cluster.getLoc(), cluster.getResultTypes(),
          SymbolRefAttr::get(module.getSymNameAttr(),
                             FlatSymbolRefAttr::get(callee.getNameAttr())),
          cluster.getInputs());
      call->setDiscardableAttrs(cluster->getDiscardableAttrDictionary());
      cluster->replaceAllUsesWith(call);
      cluster->erase();
    }
  }
};

} // namespace
} // namespace plait::plan
