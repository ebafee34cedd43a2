// The dialect's hooks, and the ops' hand-written builders and accessors.

#include "StableHLO/IR/Ops.h"

#include "StableHLO/IR/TensorTypes.h"
#include "mlir/Dialect/Quant/IR/Quant.h"
#include "mlir/IR/DialectImplementation.h"

using namespace mlir;

#include "StableHLO/IR/Dialect.cpp.inc"

namespace plait::stablehlo {

void StablehloDialect::initialize() {
  registerAttributesAndTypes();
  registerOperations();
}

Operation *StablehloDialect::materializeConstant(OpBuilder &builder,
                                                 Attribute value, Type type,
                                                 Location location) {
  auto elements = dyn_cast<ElementsAttr>(value);
  if (!elements ||
      (elements.getType() != type && !isQuantized(getElementTypeOrSelf(type))))
    return nullptr;
  return ConstantOp::create(builder, location, type, elements);
}

static ParseResult refuseOp(OpAsmParser &, OperationState &state) {
  return emitError(state.location) << state.name << " is not supported yet";
}

std::optional<Dialect::ParseOpHook>
StablehloDialect::getParseOperationHook(StringRef) const {
  return ParseOpHook(refuseOp);
}

void ConstantOp::build(OpBuilder &builder, OperationState &state,
                       Attribute value) {
  auto elements = cast<ElementsAttr>(value);
  build(builder, state, elements.getType(), elements);
}

OpFoldResult ConstantOp::fold(FoldAdaptor) { return getValue(); }

static RankedTensorType withElement(Value tensor, Type element) {
  RankedTensorType type = typeOf(tensor);
  return RankedTensorType::get(type.getShape(), element, type.getEncoding());
}

void ConvertOp::build(OpBuilder &builder, OperationState &state, Value operand,
                      Type element) {
  build(builder, state, withElement(operand, element), operand);
}

void ComplexOp::build(OpBuilder &builder, OperationState &state, Value lhs,
                      Value rhs) {
  build(builder, state,
        withElement(lhs, ComplexType::get(getElementTypeOrSelf(lhs))), lhs,
        rhs);
}

void RealOp::build(OpBuilder &builder, OperationState &state, Value operand) {
  build(builder, state, withElement(operand, realElementOf(operand)), operand);
}

void ImagOp::build(OpBuilder &builder, OperationState &state, Value operand) {
  build(builder, state, withElement(operand, realElementOf(operand)), operand);
}

void CompareOp::build(OpBuilder &builder, OperationState &state, Value lhs,
                      Value rhs, ComparisonDirection direction,
                      ComparisonType type) {
  ComparisonTypeAttr typeAttr;
  if (type != ComparisonType::NOTYPE)
    typeAttr = builder.getAttr<ComparisonTypeAttr>(type);
  build(builder, state, withElement(lhs, builder.getI1Type()), lhs, rhs,
        direction, typeAttr);
}

void TransposeOp::build(OpBuilder &builder, OperationState &state,
                        Value operand, ArrayRef<int64_t> permutation) {
  Shape shape = shapeOf(operand);
  Shape permuted;
  for (int64_t dimension : permutation)
    permuted.push_back(shape[dimension]);
  build(builder, state, getTensorType(permuted, getElementTypeOrSelf(operand)),
        operand, permutation);
}

void CustomCallOp::getEffects(
    SmallVectorImpl<MemoryEffects::EffectInstance> &effects) {
  if (!getHasSideEffect())
    return;
  effects.emplace_back(MemoryEffects::Read::get());
  effects.emplace_back(MemoryEffects::Write::get());
}

template <typename T>
static SmallVector<T> listOr(std::optional<ArrayRef<T>> list, size_t rank,
                             T fallback) {
  return list ? SmallVector<T>(*list) : SmallVector<T>(rank, fallback);
}

using OptionalList = std::optional<Dimensions>;

static Window
fillWindow(Dimensions sizes, OptionalList strides, DenseIntElementsAttr padding,
           OptionalList baseDilations = std::nullopt,
           OptionalList windowDilations = std::nullopt,
           std::optional<ArrayRef<bool>> reversal = std::nullopt) {
  size_t rank = sizes.size();
  Window window;
  window.sizes = llvm::to_vector(sizes);
  window.strides = listOr<int64_t>(strides, rank, 1);
  window.baseDilations = listOr<int64_t>(baseDilations, rank, 1);
  window.windowDilations = listOr<int64_t>(windowDilations, rank, 1);
  window.reversal = listOr(reversal, rank, false);
  for (size_t i = 0; i < rank; ++i) {
    window.padLow.push_back(padding ? padding.getValues<int64_t>()[2 * i] : 0);
    window.padHigh.push_back(padding ? padding.getValues<int64_t>()[2 * i + 1]
                                     : 0);
  }
  return window;
}

Window ReduceWindowOp::getWindow() {
  return fillWindow(getWindowDimensions(), getWindowStrides(), getPaddingAttr(),
                    getBaseDilations(), getWindowDilations());
}

Window SelectAndScatterOp::getWindow() {
  return fillWindow(
      listOr<int64_t>(getWindowDimensions(), rankOf(getOperand()), 1),
      getWindowStrides(), getPaddingAttr());
}

template <typename Op>
static Window convolutionWindow(Op op, DenseIntElementsAttr padding) {
  return fillWindow(
      extentsAt(dimensionsOf(op.getRhs()),
                op.getDimensionNumbers().getKernelSpatialDimensions()),
      op.getWindowStrides(), padding, op.getLhsDilation(), op.getRhsDilation(),
      op.getWindowReversal());
}

Window ConvolutionOp::getWindow() {
  return convolutionWindow(*this, getPaddingAttr());
}

Window DynamicConvOp::getWindow() { return convolutionWindow(*this, nullptr); }

} // namespace plait::stablehlo
