#include "Executor/Transforms/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;

namespace plait::executor {

#define GEN_PASS_DEF_ADDDISPATCHPASS
#include "Executor/Transforms/Passes.h.inc"

namespace {

Value markBounds(ImplicitLocOpBuilder &b, Value buffer, Type tensor,
                 const Ranges &ranges) {
  auto largest = llvm::map_to_vector(
      shapeOf(tensor), [&](const Size &x) { return ranges.rangeOf(x).max; });
  if (cast<ShapedType>(tensor).hasStaticShape() ||
      llvm::is_contained(largest, Interval::kInfinity))
    return buffer;
  return SetBoundsOp::create(b, buffer, largest);
}

void addDispatch(ExportOp entry, StringAttr ir, StringRef metadata) {
  auto module = entry->getParentOfType<ModuleOp>();
  ImplicitLocOpBuilder b(entry.getLoc(), entry);
  std::string name = ("dispatch." + entry.getName()).str();
  b.createBlock(&FuncOp::create(b, name).getRegion());
  auto compile = CompileOp::create(b, ir, b.getStringAttr(metadata),
                                   b.getStringAttr(kProducer));
  AssertCompiledOp::create(b, compile.getStatus());

  SmallVector<Type> types(entry.getSignature().getInputs());
  for (auto state : module.getOps<StateOp>())
    types.push_back(state.getTensor());
  llvm::append_range(types, entry.getSignature().getResults());
  SmallVector<Value> buffers;
  for (Type type : types)
    buffers.push_back(markBounds(b, ArgumentOp::create(b, buffers.size()), type,
                                 rangesOf(module)));
  Value scratch = ScratchOp::create(b, arith::ConstantIntOp::create(b, 0, 64));
  ExecuteOp::create(b, compile.getKey(), entry.getFunction(), scratch, buffers);
  entry.setFunction(name);
}

struct AddDispatchPass : impl::AddDispatchPassBase<AddDispatchPass> {
  using Base::Base;

  void runOnOperation() override {
    for (auto entry : getOperation().getOps<ExportOp>())
      if (Attribute ir = entry->removeAttr(kCarriedIR))
        addDispatch(entry, cast<StringAttr>(ir), metadata);
  }
};

} // namespace
} // namespace plait::executor
