#include "Backends/TensorRT/TensorRT.h"

#include "Backends/TensorRT/Convert/Layer.h"
#include "Backends/TensorRT/IR/LayerRules.h"
#include "StableHLO/Builders/Rewriting.h"
#include "StableHLO/Shapes/ArgumentSizes.h"
#include "StableHLO/Shapes/Passes.h"
#include "Support/Dataflow.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Pass/PassManager.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace plait::tensorrt {

#define GEN_PASS_DEF_INFERSIZESPASS
#include "Backends/TensorRT/Passes.h.inc"

namespace {

using RunPasses = function_ref<LogicalResult(OpPassManager &, Operation *)>;

/// An element of a tensor that does not follow from the sizes. See `isUnknown`.
Size unknownSize() { return Size::symbol("?"); }

/// Of a scalar that StableHLO's analysis has seen.
Size valueOf(Value scalar) {
  if (auto size = scalar.getDefiningOp<SizeOp>())
    return size.getValue();
  APInt constant;
  return matchPattern(scalar, m_ConstantInt(&constant))
             ? Size(constant.getSExtValue())
             : unknownSize();
}

class Inference : Knowledge {
public:
  Inference(func::FuncOp entry, bool clampsSlices)
      : entry(entry), clampsSlices(clampsSlices) {}

  LogicalResult readArguments(ArrayRef<std::string> bounds, RunPasses run);
  LogicalResult inferBody();

private:
  std::optional<Shape> valuesOf(Value tensor) override {
    auto found = known.find(tensor);
    return found == known.end() ? std::nullopt : std::optional(found->second);
  }
  void require(const Size &margin, StringRef message,
               ArrayRef<Size> values) override;

  std::optional<Shape> evaluate(Operation *op);
  std::optional<Shape> evaluate(ElementWiseOp op);
  void adoptKnownOperands(SliceOp op);
  void gatherFrom(SliceOp op);
  LogicalResult infer(Operation *op);
  LogicalResult infer(Region &region);

  func::FuncOp entry;
  bool clampsSlices;
  Ranges ranges;
  SetVector<ConstraintAttr> constraints;
  /// The elements of small tensors of integers. Some may be unknown.
  DenseMap<Value, Shape> known;
  Operation *current = nullptr;
};

/// For a moment the function only returns the elements of its arguments that
/// could be sizes, and so StableHLO's analysis can read the signature.
LogicalResult Inference::readArguments(ArrayRef<std::string> bounds,
                                       RunPasses run) {
  auto module = entry->getParentOfType<ModuleOp>();
  OwningOpRef<func::FuncOp> stub = entry.cloneWithoutRegions();
  auto b =
      ImplicitLocOpBuilder::atBlockEnd(entry.getLoc(), stub->addEntryBlock());
  SmallVector<Value> elements;
  for (BlockArgument argument : stub->getArguments())
    if (stablehlo::canHoldSizes(argument))
      for (int64_t index :
           llvm::seq(cast<ShapedType>(argument.getType()).getNumElements()))
        elements.push_back(
            stablehlo::createElement(b, b.getLoc(), argument, index));
  auto exit = func::ReturnOp::create(b, elements);
  stub->removeResAttrsAttr();
  stub->setFunctionType(
      b.getFunctionType(stub->getArgumentTypes(), exit.getOperandTypes()));

  OpPassManager passes(ModuleOp::getOperationName());
  passes.addPass(stablehlo::createInferSizesPass({llvm::to_vector(bounds)}));
  entry->remove();
  module.push_back(*stub);
  LogicalResult outcome = run(passes, module);
  (*stub)->remove();
  module.push_back(entry);
  if (failed(outcome))
    return failure();

  auto next = exit.getOperands().begin();
  for (auto [argument, sized] :
       llvm::zip(entry.getArguments(), stub->getArguments())) {
    argument.setType(sized.getType());
    if (!stablehlo::canHoldSizes(sized))
      continue;
    for ([[maybe_unused]] int64_t index :
         llvm::seq(product(shapeOf(sized)).constantTerm()))
      known[argument].push_back(valueOf(*next++));
  }
  ranges = rangesOf(module);
  constraints.insert_range(constraintsOf(module));
  return success();
}

void Inference::require(const Size &margin, StringRef message,
                        ArrayRef<Size> values) {
  if (!ranges.provesAtMost(0, margin))
    constraints.insert(ConstraintAttr::get(
        entry.getContext(), margin,
        (current->getName().getStringRef() + " " + message).str(),
        Shape(values)));
}

Size evaluateElement(ElementWiseOperation kind, const Size &x, const Size &y,
                     const Ranges &ranges) {
  using enum ElementWiseOperation;
  switch (kind) {
  case kSUM:
    return x + y;
  case kSUB:
    return x - y;
  case kPROD:
    return x * y;
  case kMIN:
    return ranges.min(x, y);
  case kMAX:
    return ranges.max(x, y);
  case kDIV:
  case kFLOOR_DIV: {
    bool roundsDown = kind == kFLOOR_DIV || ranges.provesAtMost(0, x);
    return roundsDown && ranges.provesAtMost(1, y) ? ranges.floorDiv(x, y)
                                                   : unknownSize();
  }
  default:
    return unknownSize();
  }
}

std::optional<Shape> Inference::evaluate(ElementWiseOp op) {
  std::optional<Shape> a = valuesOf(op.getInput1()),
                       b = valuesOf(op.getInput2());
  int64_t count = op.getType().getNumElements();
  if (!a || !b)
    return std::nullopt;
  Shape result;
  for (Shape *operand : {&*a, &*b})
    if (operand->size() == 1)
      operand->assign(count, Size(operand->front()));
    else if (std::ssize(*operand) != count)
      return std::nullopt;
  for (auto [x, y] : llvm::zip(*a, *b))
    result.push_back(evaluateElement(op.getOperationKind(), x, y, ranges));
  return result;
}

/// The elements of the op's result, if that is a small tensor of integers.
std::optional<Shape> Inference::evaluate(Operation *op) {
  auto type = cast<ShapedType>(op->getResult(0).getType());
  if (!stablehlo::isSmallInteger(type) || type.getElementType().isInteger(1))
    return std::nullopt;
  auto constant = [&](ElementsAttr data) -> std::optional<Shape> {
    auto dense = dyn_cast<DenseIntElementsAttr>(data);
    if (!dense)
      return std::nullopt;
    return llvm::map_to_vector<4>(dense, [&](const APInt &x) -> Size {
      return type.getElementType().isUnsignedInteger()
                 ? static_cast<int64_t>(x.getZExtValue())
                 : x.getSExtValue();
    });
  };
  auto pickFrom = [&](Value vector,
                      ArrayRef<Size> places) -> std::optional<Shape> {
    std::optional<Shape> all = valuesOf(vector);
    if (!all || shapeOf(vector).size() != 1)
      return std::nullopt;
    return llvm::map_to_vector<4>(places, [&](const Size &place) {
      int64_t at = place.constant().value_or(-1);
      return at >= 0 && at < std::ssize(*all) ? (*all)[at] : unknownSize();
    });
  };
  return TypeSwitch<Operation *, std::optional<Shape>>(op)
      .Case([&](ConstantOp op) { return constant(op.getWeights()); })
      .Case([&](stablehlo::ConstantOp op) { return constant(op.getValue()); })
      .Case([&](ShapeOp op) { return shapeOf(op.getInput()); })
      .Case([&](ElementWiseOp op) { return evaluate(op); })
      .Case([&](ReshapeOp op) { return valuesOf(op.getInput()); })
      .Case([&](CastOp op) {
        return type.getElementTypeBitWidth() >= 32 ? valuesOf(op.getInput())
                                                   : std::nullopt;
      })
      .Case([&](GatherOp op) {
        std::optional<Shape> places = valuesOf(op.getIndices());
        return places ? pickFrom(op.getData(), *places) : std::nullopt;
      })
      .Case([&](SliceOp op) {
        Shape places;
        for (int64_t i :
             llvm::seq(type.getRank() == 1 ? type.getDimSize(0) : 0))
          places.push_back(op.getStaticStart()->front() +
                           i * op.getStride()[0]);
        return pickFrom(op.getInput(), places);
      })
      .Case([&](ConcatenationOp op) -> std::optional<Shape> {
        Shape all;
        for (Value input : op.getInputs()) {
          std::optional<Shape> part = valuesOf(input);
          if (!part || op.getAxis() != 0)
            return std::nullopt;
          all.append(*part);
        }
        return all;
      })
      .Default(std::nullopt);
}

/// The elements that a slice may start at, so that it stays inside `length`.
std::pair<Size, Size> startsWithin(const Size &length, const Size &size,
                                   int64_t stride) {
  Size reach = (size - 1) * std::abs(stride);
  return stride > 0 ? std::pair(Size(0), length - 1 - reach)
                    : std::pair(reach, length - 1);
}

/// Replaces the operands that are known by their sizes, clamped if asked for.
void Inference::adoptKnownOperands(SliceOp op) {
  Shape lengths = shapeOf(op.getInput());
  auto adopt = [&](MutableOperandRange operand) -> std::optional<Shape> {
    std::optional<Shape> list =
        operand.empty() ? std::nullopt : valuesOf(operand[0].get());
    if (!list || llvm::any_of(*list, isUnknown))
      return std::nullopt;
    operand.clear();
    return list;
  };
  if (std::optional<Shape> sizes = adopt(op.getSizeMutable())) {
    if (clampsSlices)
      for (auto [size, length, stride] :
           llvm::zip(*sizes, lengths, op.getStride()))
        size =
            ranges.max(ranges.min(size, ceilDiv(length, std::abs(stride))), 0);
    op.setStaticSizeAttr(getSizeListAttr(op.getContext(), *sizes));
  }
  if (op.getSize())
    return;
  if (std::optional<Shape> starts = adopt(op.getStartMutable())) {
    Shape sizes = *op.getStaticSize();
    if (clampsSlices)
      for (auto [start, length, size, stride] :
           llvm::zip(*starts, lengths, sizes, op.getStride())) {
        auto [first, last] = startsWithin(length, size, stride);
        start = ranges.max(ranges.min(start, last), first);
      }
    op.setStaticStartAttr(getSizeListAttr(op.getContext(), *starts));
  }
}

/// As the start of a slice, data would have to be on the host.
void Inference::gatherFrom(SliceOp op) {
  ImplicitLocOpBuilder b(op.getLoc(), op);
  Layer result(b, op.getInput());
  Shape lengths = result.shape(), sizes = *op.getStaticSize();
  Layer starts =
      Layer(b, op.getStart()).cast(b.getI32Type()).reshape(std::ssize(sizes));
  for (int64_t d : llvm::seq(std::ssize(sizes))) {
    Layer start = starts.slice(0, d, 1);
    auto [first, last] = startsWithin(lengths[d], sizes[d], op.getStride()[d]);
    require(last - first, "needs {0} to be at most {1}",
            {sizes[d], lengths[d]});
    if (clampsSlices)
      start = start.clamp(first, last);
    result = result.gather(d, start + Layer::iota(b, sizes[d]) *
                                          start.size(op.getStride()[d]));
  }
  IRRewriter(b).replaceOp(op, Value(result));
}

LogicalResult Inference::infer(Operation *op) {
  current = op;
  if (op->hasTrait<OpTrait::IsTerminator>())
    return success();
  if (!isLayer(op) && !isa<stablehlo::ConstantOp>(op))
    return emitError(op->getLoc())
           << op->getName()
           << " cannot be mixed with the layers of the tensorrt dialect";
  for (Region &region : op->getRegions()) {
    for (auto [argument, initial] :
         llvm::zip(region.getArguments(), op->getOperands()))
      argument.setType(initial.getType());
    if (failed(infer(region)))
      return failure();
  }
  current = op;
  auto slice = dyn_cast<SliceOp>(op);
  if (slice)
    adoptKnownOperands(slice);

  FailureOr<SmallVector<Shape>> shapes = inferShapes(op, *this);
  if (failed(shapes))
    return failure();
  for (auto [result, shape] : llvm::zip(op->getResults(), *shapes)) {
    if (llvm::any_of(shape, isUnknown))
      return op->emitOpError()
             << "has a size that follows neither from shapes nor from an "
                "argument with value bounds; give that argument "
                "tensorrt.value_bounds";
    stablehlo::setShape(result, shape);
  }
  TypeSwitch<Operation *>(op).Case<BroadcastOp, IotaOp, ReshapeOp>(
      [](auto op) { op.getShapeMutable().clear(); });
  if (slice && slice.getStart())
    gatherFrom(slice);
  else if (op->getNumResults() == 1)
    if (std::optional<Shape> values = evaluate(op))
      known[op->getResult(0)] = *values;
  return success();
}

LogicalResult Inference::infer(Region &region) {
  for (Operation &op : llvm::make_early_inc_range(region.front()))
    if (failed(infer(&op)))
      return failure();
  return success();
}

LogicalResult Inference::inferBody() {
  if (failed(infer(entry.getBody())))
    return failure();
  eraseDeadOps(entry.getBody());
  stablehlo::updateSignature(entry);
  auto module = entry->getParentOfType<ModuleOp>();
  declareSizes(module, symbolsOf(module), constraints.getArrayRef());
  return success();
}

struct InferSizesPass : impl::InferSizesPassBase<InferSizesPass> {
  using Base::Base;

  void runOnOperation() override {
    auto run = [&](OpPassManager &passes, Operation *op) {
      return runPipeline(passes, op);
    };
    for (auto entry : llvm::to_vector(getOperation().getOps<func::FuncOp>()))
      if (Inference inference(entry, clampsSlices);
          failed(inference.readArguments(bounds, run)) ||
          failed(inference.inferBody()))
        return signalPassFailure();
  }
};

} // namespace
} // namespace plait::tensorrt
