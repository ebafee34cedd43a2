#include "StableHLO/Expand/Loops.h"

#include "StableHLO/Builders/Bodies.h"

using namespace mlir;

namespace plait::stablehlo {

Tensors repeatWhile(ImplicitLocOpBuilder &b, const Tensors &carried,
                    function_ref<Tensor(Tensors)> condition,
                    function_ref<Tensors(Tensors)> body) {
  auto initial = llvm::to_vector_of<Value>(carried);
  auto loop = WhileOp::create(b, ValueRange(initial).getTypes(), initial);
  buildBody(b, loop.getCond(), loop.getResultTypes(), [&](ValueRange values) {
    return SmallVector<Value>{condition(asTensors(b, values))};
  });
  buildBody(b, loop.getBody(), loop.getResultTypes(), [&](ValueRange values) {
    return llvm::to_vector_of<Value>(body(asTensors(b, values)));
  });
  return asTensors(b, loop.getResults());
}

Tensors repeat(Tensor count, Tensors carried, LoopBody body) {
  carried.push_back(count.constant(0));
  Tensors results = repeatWhile(
      count.builder(), carried,
      [&](const Tensors &values) { return values.back() < count; },
      [&](Tensors values) {
        Tensor index = values.pop_back_val();
        values = body(index, values);
        values.push_back(index + 1);
        return values;
      });
  results.pop_back();
  return results;
}

Tensors repeat(ImplicitLocOpBuilder &b, const Size &count, Tensors carried,
               LoopBody body) {
  if (count == 0)
    return carried;
  return repeat(indexOf(b, count), std::move(carried), body);
}

Tensors elementsAt(const Tensors &tensors, Tensor position) {
  ImplicitLocOpBuilder &b = position.builder();
  return llvm::map_to_vector<4>(tensors, [&](Tensor tensor) {
    Value vector = tensor.reshape(product(tensor.shape()));
    return Tensor(b, DynamicSliceOp::create(
                         b, getTensorType({1}, tensor.element()), vector,
                         Value(position), Shape{1}))
        .reshape({});
  });
}

Tensors withElementsAt(Tensors vectors, Tensor position,
                       const Tensors &elements) {
  ImplicitLocOpBuilder &b = position.builder();
  for (auto [vector, element] : llvm::zip(vectors, elements))
    vector = {b, DynamicUpdateSliceOp::create(b, Value(vector).getType(),
                                              vector, element.reshape({1}),
                                              Value(position))};
  return vectors;
}

Tensors coordinatesOf(Tensor position, ArrayRef<Size> shape) {
  Tensors coordinates(shape.size(), position);
  for (size_t d = shape.size(); d > 1; --d) {
    Tensor extent = indexOf(position.builder(), shape[d - 1]);
    coordinates[d - 2] = coordinates[d - 1] / extent;
    coordinates[d - 1] = coordinates[d - 1].apply<RemOp>(extent);
  }
  return coordinates;
}

} // namespace plait::stablehlo
