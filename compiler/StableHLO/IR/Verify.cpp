#include "StableHLO/IR/Verify.h"

#include "mlir/Dialect/Quant/IR/QuantTypes.h"

using namespace mlir;

namespace plait::stablehlo {

static Size dilate(int64_t extent, int64_t dilation) {
  return extent == 0 ? 0 : (Size(extent) - 1) * dilation + 1;
}

SmallVector<int64_t> countWindows(Dimensions input, const Window &window) {
  SmallVector<int64_t> counts(input.size(), ShapedType::kDynamic);
  for (auto [i, extent] : llvm::enumerate(input)) {
    if (ShapedType::isDynamicShape({extent, window.sizes[i]}))
      continue;
    Size padded = dilate(extent, window.baseDilations[i]) + window.padLow[i] +
                  window.padHigh[i];
    Size room = padded - dilate(window.sizes[i], window.windowDilations[i]);
    counts[i] = extentOf(max(floorDiv(room, window.strides[i]) + 1, 0));
  }
  return counts;
}

static std::string format(Dimensions extents) {
  auto texts = llvm::map_range(extents, [](int64_t extent) {
    return ShapedType::isDynamic(extent) ? "?" : std::to_string(extent);
  });
  return "[" + llvm::join(llvm::to_vector(texts), ", ") + "]";
}

Check::Result Check::count(Name what, int64_t actual, int64_t expected) const {
  if (actual == expected)
    return success();
  return op->emitOpError() << what << " must be " << expected << ", but is "
                           << actual;
}

Check::Result Check::length(Name list, size_t actual, int64_t expected) const {
  return count("the length of " + list, static_cast<int64_t>(actual), expected);
}

Check::Result Check::rank(Name what, Value tensor, int64_t expected) const {
  return count("the rank of " + what, rankOf(tensor), expected);
}

static bool isKnownLess(const Size &a, const Size &b) {
  return a.constant() && b.constant() && a.constantTerm() < b.constantTerm();
}

Check::Result Check::atLeast(Name what, const Size &value,
                             const Size &least) const {
  if (!isKnownLess(value, least))
    return success();
  return op->emitOpError() << what << " must be at least " << least.str()
                           << ", but is " << value.str();
}

Check::Result Check::atMost(Name what, const Size &value,
                            const Size &most) const {
  if (!isKnownLess(most, value))
    return success();
  return op->emitOpError() << what << " must be at most " << most.str()
                           << ", but is " << value.str();
}

Check::Result Check::dimensions(Name list, Dimensions values,
                                int64_t rank) const {
  for (int64_t dimension : values) {
    if (dimension < 0 || dimension >= rank)
      return op->emitOpError() << "dimension " << dimension << " in " << list
                               << " is out of range for rank " << rank;
    if (llvm::count(values, dimension) != 1)
      return op->emitOpError()
             << "dimension " << dimension << " is repeated in " << list;
  }
  return success();
}

Check::Result Check::sorted(Name list, Dimensions values) const {
  if (llvm::is_sorted(values))
    return success();
  return op->emitOpError() << list << " must be sorted, but is "
                           << format(values);
}

Check::Result Check::distinctIds(Name list, Dimensions ids) const {
  llvm::SmallDenseSet<uint64_t> seen;
  for (int64_t id : ids) {
    if (atLeast("an id in " + list, id, 0))
      return failure();
    if (!seen.insert(id).second)
      return op->emitOpError() << "id " << id << " is repeated in " << list;
  }
  return success();
}

Check::Result Check::positives(Name list, std::optional<Dimensions> values,
                               int64_t length) const {
  if (!values)
    return success();
  for (int64_t value : *values)
    if (atLeast("each of " + list, value, 1))
      return failure();
  return this->length(list, values->size(), length);
}

Check::Result Check::padding(ShapedType type, int64_t rank) const {
  if (!type)
    return success();
  if (!type.hasStaticShape())
    return op->emitOpError() << "padding must have a static shape";
  return extents("the shape of padding", type.getShape(), {rank, 2});
}

Check::Result Check::extents(Name what, Dimensions actual,
                             Dimensions expected) const {
  if (succeeded(verifyCompatibleShape(actual, expected)))
    return success();
  return op->emitOpError() << what << " must be " << format(expected)
                           << ", but is " << format(actual);
}

Check::Result Check::shape(Name what, Value tensor, Dimensions expected) const {
  return extents("the shape of " + what, dimensionsOf(tensor), expected);
}

Check::Result Check::isStatic(Name what, Value tensor) const {
  RankedTensorType type = typeOf(tensor);
  auto bounds = dyn_cast_or_null<TypeExtensionsAttr>(type.getEncoding());
  if (hasSizes(type) || (bounds && type.getNumDynamicDims() == 1 &&
                         llvm::any_of(bounds.getBounds(), [](int64_t bound) {
                           return ShapedType::isStatic(bound);
                         })))
    return success();
  return op->emitOpError() << what << " must have a static shape, but is "
                           << type;
}

Check::Result Check::shapeOperand(Name what, Value tensor) const {
  Value result = op->getResult(0);
  if (list(what, tensor, rankOf(result)))
    return failure();
  std::optional<SmallVector<int64_t>> sizes = constantsIn(tensor);
  if (!sizes)
    return success();
  for (int64_t size : *sizes)
    if (atLeast("each of " + what, size, 0))
      return failure();
  return shape("the result", result, *sizes);
}

Check::Result Check::fits(Name what, Dimensions window,
                          Dimensions tensor) const {
  for (auto [size, extent] : llvm::zip(window, tensor))
    if (atMost("a size of " + what, sizeOf(size), sizeOf(extent)))
      return failure();
  return success();
}

Check::Result Check::sliceSizes(const Shape &sizes, Value operand) const {
  for (const Size &size : sizes)
    if (atLeast("a size of the slice", size, 0))
      return failure();
  return failure(length("slice_sizes", sizes.size(), rankOf(operand)) ||
                 fits("the slice", llvm::map_to_vector(sizes, extentOf),
                      dimensionsOf(operand)));
}

Check::Result Check::list(Name what, Value tensor, int64_t length) const {
  if (!typeOf(tensor).hasStaticShape())
    return op->emitOpError() << what << " must have a static shape";
  return shape(what, tensor, length);
}

Check::Result Check::element(Name what, Value tensor, Value like) const {
  Type actual = getElementTypeOrSelf(tensor);
  Type expected = getElementTypeOrSelf(like);
  if (actual == expected)
    return success();
  return op->emitOpError() << "the element type of " << what << " must be "
                           << expected << ", but is " << actual;
}

Check::Result Check::baseline(Name what, Value tensor, Value like) const {
  return failure(!haveOneBaseline(getElementTypeOrSelf(tensor),
                                  getElementTypeOrSelf(like)) &&
                 element(what, tensor, like));
}

Check::Result Check::result(Dimensions expected, Value like) const {
  return failure(shape("the result", op->getResult(0), expected) ||
                 element("the result", op->getResult(0), like));
}

static bool agree(Type a, Type b) {
  if (isa<TupleType>(a) && isa<TupleType>(b))
    return llvm::all_of_zip(cast<TupleType>(a).getTypes(),
                            cast<TupleType>(b).getTypes(), agree);
  if (!isa<RankedTensorType>(a) || !isa<RankedTensorType>(b))
    return a == b;
  return getElementTypeOrSelf(a) == getElementTypeOrSelf(b) &&
         succeeded(verifyCompatibleShape(a, b));
}

Check::Result Check::types(Name what, TypeRange actual,
                           TypeRange expected) const {
  if (count("the number of " + what, std::ssize(actual), std::ssize(expected)))
    return failure();
  for (auto [index, type, like] : llvm::enumerate(actual, expected))
    if (!agree(type, like))
      return op->emitOpError() << "type " << index << " of the " << what
                               << " must be " << like << ", but is " << type;
  return success();
}

Check::Result Check::region(Name what, Region &region, TypeRange arguments,
                            TypeRange results) const {
  Block &block = region.front();
  if (block.empty() || !isa<ReturnOp>(block.back()))
    return op->emitOpError() << what << " must end in stablehlo.return";
  return failure(
      types("arguments of " + what, block.getArgumentTypes(), arguments) ||
      types("results of " + what, block.back().getOperandTypes(), results));
}

static bool isPromotable(Type from, Type to) {
  if (isQuantized(from) || isQuantized(to)) {
    auto narrow = dyn_cast<quant::QuantizedType>(from);
    auto wide = dyn_cast<quant::QuantizedType>(to);
    return narrow && wide &&
           narrow.getExpressedType() == wide.getExpressedType() &&
           isPromotable(narrow.getStorageType(), wide.getStorageType());
  }
  if (auto complex = dyn_cast<ComplexType>(from))
    return isa<ComplexType>(to) &&
           isPromotable(complex.getElementType(),
                        cast<ComplexType>(to).getElementType());
  return !isa<ComplexType>(to) && isa<FloatType>(from) == isa<FloatType>(to) &&
         from.isInteger(1) == to.isInteger(1) &&
         from.getIntOrFloatBitWidth() <= to.getIntOrFloatBitWidth();
}

Check::Result Check::combiner(Region &body, ValueRange inputs,
                              ValueRange results, ValueRange initials) const {
  SmallVector<Type> types;
  for (auto [index, input, result] : llvm::enumerate(inputs, results)) {
    Value initial = initials.empty() ? input : initials[index];
    Type to = getElementTypeOrSelf(result);
    if (shape("each input", input, dimensionsOf(inputs.front())))
      return failure();
    for (Value combined : {input, initial})
      if (Type from = getElementTypeOrSelf(combined); !isPromotable(from, to))
        return op->emitOpError() << "cannot combine elements of type " << from
                                 << " into a result of " << to;
    types.push_back(RankedTensorType::get(
        initials.empty() ? Dimensions() : dimensionsOf(initial), to));
  }
  return region("the body", body,
                llvm::to_vector(llvm::concat<Type>(types, types)), types);
}

} // namespace plait::stablehlo
