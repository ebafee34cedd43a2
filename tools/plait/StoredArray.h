// Arrays that are still in their files, so that a part can be read alone.

#pragma once

#include "Array.h"

#include <functional>

namespace plait::tool {

/// Bytes that are read front to back.
class ByteStream {
public:
  virtual ~ByteStream() = default;
  virtual void read(llvm::MutableArrayRef<char> target) = 0;
  virtual void skip(uint64_t count) = 0;
};

class MemoryStream : public ByteStream {
public:
  explicit MemoryStream(llvm::StringRef bytes) : rest(bytes) {}

  void read(llvm::MutableArrayRef<char> target) override {
    llvm::copy(rest.take_front(target.size()), target.begin());
    skip(target.size());
  }
  void skip(uint64_t count) override { rest = rest.substr(count); }

private:
  llvm::StringRef rest;
};

/// Some of an array's elements.
struct Box {
  Shape starts, sizes;
};
/// Gets the whole's shape.
using ChooseBox = llvm::function_ref<Box(const Shape &)>;
inline Box wholeOf(const Shape &shape) { return {Shape(shape.size()), shape}; }

/// From row-major elements of the shape `whole`.
Array readBox(ByteStream &elements, DLDataType dtype, const Shape &whole,
              const Box &box);
/// From a dense tensor.
Array readBox(const DLTensor &tensor, ChooseBox choose);

struct StoredArray {
  std::string name;
  std::function<Array(ChooseBox)> read;
};

} // namespace plait::tool
