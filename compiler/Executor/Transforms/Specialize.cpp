// The passes that let a file get static code for its hot sizes.

#include "Executor/Transforms/Passes.h"

#include "Plan/IR/Plan.h"
#include "StableHLO/IR/EntryAttributes.h"

using namespace mlir;

namespace plait::executor {

#define GEN_PASS_DEF_CARRYIRPASS
#define GEN_PASS_DEF_ADDDISPATCHPASS
#define GEN_PASS_DEF_FUSECOMPILEEXECUTEPASS
#include "Executor/Transforms/Passes.h.inc"

namespace {

/// The code finds its constants by their offsets, and its state among its
/// buffers.
void dropData(ModuleOp module) {
  if (module->hasAttr(kData))
    module->setAttr(kData, ArrayAttr::get(module.getContext(), {}));
  module.walk([](plan::ConstantOp op) {
    SmallVector<char> zero(bytesPerElement(op.getType().getElementType()));
    op.setValueAttr(DenseElementsAttr::getFromRawBuffer(op.getType(), zero));
  });
  for (auto entry : module.getOps<func::FuncOp>())
    for (unsigned number : llvm::seq(entry.getNumArguments()))
      entry.removeArgAttr(number, stablehlo::kFirstValue);
}

struct CarryIRPass : impl::CarryIRPassBase<CarryIRPass> {
  void runOnOperation() override {
    if (llvm::all_of(symbolsOf(getOperation()),
                     std::mem_fn(&SymbolAttr::isLocal)))
      return;
    OwningOpRef<ModuleOp> copy = getOperation().clone();
    dropData(*copy);
    std::string text;
    llvm::raw_string_ostream stream(text);
    copy->print(stream);
    for (auto entry : getOperation().getOps<func::FuncOp>())
      entry->setAttr(kCarriedIR, StringAttr::get(&getContext(), text));
  }
};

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

LogicalResult fuse(ExecuteOp op) {
  auto compile = op.getKey().getDefiningOp<CompileOp>();
  if (!compile)
    return op.emitOpError("runs a key that no executor.compile made");
  ImplicitLocOpBuilder b(op.getLoc(), op);
  SmallVector<int64_t> bounded;
  SmallVector<Attribute> bounds;
  for (auto [number, buffer] : llvm::enumerate(op.getBuffers()))
    if (auto mark = buffer.getDefiningOp<SetBoundsOp>()) {
      bounded.push_back(static_cast<int64_t>(number));
      bounds.push_back(mark.getShapeAttr());
    }
  CompileAndExecuteOp::create(b, compile.getIr(), compile.getMetadata(),
                              compile.getProducer().value_or("default"),
                              bounded, b.getArrayAttr(bounds), op.getGeneral(),
                              op.getScratch(), op.getBuffers());
  op.erase();
  return success();
}

/// The fused op checks for itself.
LogicalResult dissolve(CompileOp op) {
  if (!llvm::all_of(op->getUsers(), llvm::IsaPred<AssertCompiledOp>))
    return op.emitOpError(
        "may hand its status only to assert_compiled, and its "
        "key only to execute");
  for (Operation *check : llvm::to_vector(op->getUsers()))
    check->erase();
  op.erase();
  return success();
}

struct FuseCompileExecutePass
    : impl::FuseCompileExecutePassBase<FuseCompileExecutePass> {
  void runOnOperation() override {
    SmallVector<CompileOp> compiles;
    getOperation().walk([&](CompileOp op) { compiles.push_back(op); });
    if (getOperation()
            .walk([](ExecuteOp op) -> WalkResult { return fuse(op); })
            .wasInterrupted() ||
        llvm::any_of(compiles,
                     [](CompileOp op) { return failed(dissolve(op)); }))
      return signalPassFailure();
    getOperation().walk([](SetBoundsOp op) {
      op.getResult().replaceAllUsesWith(op.getSource());
      op.erase();
    });
  }
};

} // namespace
} // namespace plait::executor
