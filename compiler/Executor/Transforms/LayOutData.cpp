#include "Executor/Transforms/Passes.h"

#include "Plan/IR/Plan.h"

using namespace mlir;

namespace plait::executor {

#define GEN_PASS_DEF_LAYOUTDATAPASS
#include "Executor/Transforms/Passes.h.inc"

namespace {

class Layout {
public:
  explicit Layout(ArrayAttr inherited) {
    if (inherited)
      for (auto data : inherited.getAsRange<ElementsAttr>()) {
        inheritedBySize[bytesOf(data.getType()).constantTerm()].push_back(data);
        append(data);
      }
  }

  int64_t offsetOf(ElementsAttr data) {
    if (!offsets.contains(data)) {
      if (ElementsAttr twin = findInherited(data))
        offsets[data] = offsets.lookup(twin);
      else
        append(data);
    }
    return offsets[data];
  }

  SegmentLayout placed;

private:
  void append(ElementsAttr data) { offsets[data] = placed.append(data); }

  /// Different weights nearly always differ in their first bytes.
  ElementsAttr findInherited(ElementsAttr data) const {
    SmallVector<char> ours, theirs;
    for (ElementsAttr other :
         inheritedBySize.lookup(bytesOf(data.getType()).constantTerm()))
      if (bytesIn(data, ours) == bytesIn(other, theirs))
        return other;
    return nullptr;
  }

  DenseMap<Attribute, int64_t> offsets;
  DenseMap<int64_t, SmallVector<ElementsAttr>> inheritedBySize;
};

struct LayOutDataPass : impl::LayOutDataPassBase<LayOutDataPass> {
  void runOnOperation() override {
    layOut(plan::Space::Host, kData);
    layOut(plan::Space::Device, kDeviceData);
  }

  void layOut(plan::Space space, StringRef segment) {
    ModuleOp module = getOperation();
    Builder builder(module);
    Layout layout(module->getAttrOfType<ArrayAttr>(segment));
    module.walk([&](Operation *user) {
      if (isa<plan::ViewOp>(user))
        return;
      for (Value tensor : user->getOperands()) {
        while (auto view = tensor.getDefiningOp<plan::ViewOp>())
          tensor = view.getSource();
        if (auto constant = tensor.getDefiningOp<plan::ConstantOp>();
            constant && plan::spaceAround(constant) == space)
          constant->setAttr(kOffset, builder.getI64IntegerAttr(
                                         layout.offsetOf(constant.getValue())));
      }
    });
    if (!layout.placed.contents.empty())
      module->setAttr(segment, builder.getArrayAttr(layout.placed.contents));
  }
};

} // namespace
} // namespace plait::executor
