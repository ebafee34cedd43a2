// Dense tensors that the command owns.

#pragma once

#include "plait/runtime.h"
#include "llvm/ADT/APFloat.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/MemoryBuffer.h"

#include <string>
#include <vector>

namespace plait::tool {

using Shape = std::vector<int64_t>;

class Array {
public:
  /// The elements start uninitialized.
  Array(DLDataType dtype, Shape shape);
  /// Copies a dense tensor.
  explicit Array(const DLTensor &tensor)
      : Array(tensor.dtype, {tensor.shape, tensor.shape + tensor.ndim}) {
    std::copy_n(static_cast<const char *>(tensor.data), bytes().size(),
                bytes().data());
  }

  DLDataType dtype() const { return type; }
  const Shape &shape() const { return sizes; }
  size_t elementBytes() const { return llvm::divideCeil(type.bits, 8); }
  size_t elementCount() const { return bytes().size() / elementBytes(); }
  llvm::MutableArrayRef<char> bytes() const { return memory->getBuffer(); }

  /// An element's bits.
  llvm::APInt get(size_t index) const;
  void set(size_t index, const llvm::APInt &bits);

  /// The same bytes as elements of another type of the same size.
  void retype(DLDataType dtype) { type = dtype; }

  /// Drops a first dimension of size 1.
  void unstack() { sizes.erase(sizes.begin()); }

  DLTensor view() const;

private:
  DLDataType type;
  Shape sizes;
  std::unique_ptr<llvm::WritableMemoryBuffer> memory;
};

std::vector<DLTensor> viewsOf(llvm::ArrayRef<Array> arrays);

/// Tensors with room for the runtime to describe them.
struct Blanks {
  explicit Blanks(llvm::ArrayRef<const plait_tensor_info *> infos);

  Array allocate(size_t index) const {
    return {tensors[index].dtype, shapes[index]};
  }

  std::vector<Shape> shapes;
  std::vector<DLTensor> tensors;
};

/// -1 if a size is negative or the product overflows.
int64_t denseBytes(DLDataType dtype, const Shape &shape);

/// Such as "f32[2, 3]".
std::string formatType(DLDataType dtype, const Shape &shape);

/// Bytes of a type that the file does not name.
inline constexpr DLDataType kOpaqueByte = {kDLOpaqueHandle, 8, 1};

/// Whether the type comes from the package ml_dtypes.
bool isForeignToNumPy(DLDataType dtype);

/// Of a floating-point type, or of the parts of a complex one. Else null.
const llvm::fltSemantics *floatSemantics(DLDataType dtype);

} // namespace plait::tool
