#include "StoredArray.h"

using namespace llvm;

namespace plait::tool {

Array readBox(ByteStream &elements, DLDataType dtype, const Shape &whole,
              const Box &box) {
  Array array(dtype, box.sizes);
  MutableArrayRef<char> unfilled = array.bytes();
  if (unfilled.empty())
    return array;
  // The dimensions from `uncut` on are whole, and are read as one.
  size_t uncut = whole.size();
  uint64_t rowBytes = array.elementBytes(), position = 0;
  for (; uncut > 0 && box.sizes[uncut - 1] == whole[uncut - 1]; --uncut)
    rowBytes *= whole[uncut - 1];
  auto visit = [&](auto &self, size_t dimension, uint64_t row) -> void {
    if (dimension == uncut) {
      elements.skip(row * rowBytes -
                    std::exchange(position, (row + 1) * rowBytes));
      elements.read(unfilled.take_front(rowBytes));
      unfilled = unfilled.drop_front(rowBytes);
      return;
    }
    for (int64_t index = 0; index < box.sizes[dimension]; ++index)
      self(self, dimension + 1,
           row * whole[dimension] + box.starts[dimension] + index);
  };
  visit(visit, 0, 0);
  return array;
}

Array readBox(const DLTensor &tensor, ChooseBox choose) {
  MemoryStream elements({static_cast<const char *>(tensor.data),
                         static_cast<size_t>(plait_tensor_bytes(&tensor))});
  Shape whole(tensor.shape, tensor.shape + tensor.ndim);
  return readBox(elements, tensor.dtype, whole, choose(whole));
}

} // namespace plait::tool
