// What keeps TensorRT from an op, beyond what its conversion refuses: the types
// and sizes of the tensors that its layers would need.

#include "Backends/TensorRT/Convert/Converter.h"

#include "Backends/TensorRT/IR/ProfilePoints.h"

using namespace mlir;

namespace plait::tensorrt {

StringRef findObstacleIn(Type tensor, const Ranges &ranges) {
  Type element = getElementTypeOrSelf(tensor);
  if (!isa<Float32Type, Float16Type, BFloat16Type>(element) &&
      !element.isInteger(8) && !element.isSignlessInteger(1) &&
      !element.isSignlessInteger(32) && !element.isSignlessInteger(64))
    return "TensorRT lacks one of its element types";
  Shape shape = shapeOf(tensor);
  if (shape.size() > kMaxRank)
    return "it needs a tensor of over 8 dimensions";
  // Exporting asks for the bound.
  if (findUnbounded(product(shape), ranges))
    return "";
  for (const Size &size : shape) {
    if (ranges.isLocal(size))
      return kHasComputedSize;
    if (!growsWithSymbols(size, ranges))
      return "it has a size that falls as a symbol grows";
    if (valuesAtPoints(size, ranges).atSmallest <= 0)
      return "it may be empty";
  }
  return valuesAtPoints(product(shape), ranges).atLargest > kMaxElements
             ? "it needs a tensor of 2^31 elements or more"
             : "";
}

/// The bounds of the symbols must keep it inside, since TensorRT knows nothing
/// of the program's constraints.
static bool staysInside(SliceOp op, const Ranges &ranges) {
  auto isFine = [&](const Size &margin) {
    return findUnbounded(margin, ranges) ||
           (!ranges.isLocal(margin) &&
            valuesAtPoints(margin, ranges).least() >= 0);
  };
  Shape starts = *op.getStaticStart(), sizes = *op.getStaticSize();
  Shape lengths = shapeOf(op.getInput());
  for (auto [start, size, stride, length] :
       llvm::zip(starts, sizes, op.getStride(), lengths))
    for (const Size &place : {start, start + (size - 1) * stride})
      if (!isFine(place) || !isFine(length - 1 - place))
        return false;
  return true;
}

/// A size that only the host knows is handed over with its bounds.
static bool hasLocalSize(Operation *layer, const Ranges &ranges) {
  Shape sizes;
  layer->getAttrDictionary().walk(
      [&](SizeAttr size) { sizes.push_back(size.getValue()); },
      [&](SizesAttr list) { sizes.append(sizesIn(list)); });
  return llvm::any_of(sizes,
                      [&](const Size &size) { return ranges.isLocal(size); });
}

StringRef findObstacle(Operation *op, const Ranges &ranges) {
  // The builder is the judge of what users have written for it.
  if (isLayer(op))
    return "";
  Block trial;
  ImplicitLocOpBuilder b(op->getLoc(), op->getContext());
  b.setInsertionPointToEnd(&trial);
  Converter converter(b, ranges, b.getF32Type());
  converter.convert(op);
  trial.walk([&](Operation *layer) {
    for (Type type : layer->getResultTypes())
      if (StringRef reason = findObstacleIn(type, ranges); !reason.empty())
        converter.refuse(reason);
    if (auto slice = dyn_cast<SliceOp>(layer))
      converter.require(staysInside(slice, ranges),
                        "the bounds of its sizes do not keep it inside");
    converter.require(!hasLocalSize(layer, ranges), kHasComputedSize);
  });
  return converter.obstacle;
}

} // namespace plait::tensorrt
