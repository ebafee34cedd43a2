#include "Sizes/Substitute.h"
#include "StableHLO/Builders/Builders.h"
#include "StableHLO/Shapes/Passes.h"

using namespace mlir;

namespace plait::stablehlo {

#define GEN_PASS_DEF_FIXSIZESPASS
#include "StableHLO/Shapes/Passes.h.inc"

void fixSizes(ModuleOp module, const llvm::StringMap<int64_t> &values) {
  substituteSizes(module, values);
  module.walk([](Operation *op) {
    if (auto size = dyn_cast<SizeOp>(op); size && size.getValue().constant()) {
      IRRewriter rewriter(op);
      rewriter.replaceOp(op, createSize(rewriter, op->getLoc(), size.getValue(),
                                        size.getType().getElementType()));
    } else if (isa<StablehloDialect>(op->getDialect())) {
      for (NamedAttribute attribute : op->getAttrDictionary())
        if (auto list = dyn_cast<SizesAttr>(attribute.getValue()))
          op->setAttr(attribute.getName(),
                      getSizeListAttr(op->getContext(), list.getValues()));
    }
  });
}

namespace {
struct FixSizesPass : impl::FixSizesPassBase<FixSizesPass> {
  using Base::Base;

  void runOnOperation() override {
    llvm::StringMap<int64_t> values;
    for (StringRef text : sizes) {
      auto [name, value] = text.split('=');
      if (value.getAsInteger(10, values[name])) {
        emitError(getOperation().getLoc())
            << "'" << text << "' is not NAME=VALUE";
        return signalPassFailure();
      }
    }
    fixSizes(getOperation(), values);
  }
};
} // namespace

} // namespace plait::stablehlo
