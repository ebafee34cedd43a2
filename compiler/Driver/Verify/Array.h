// The values that verifying passes to programs and gets from them.

#pragma once

#include "mlir/IR/Types.h"

#include <vector>

namespace plait::verify {

/// A dense tensor, read as a row of real numbers. A complex element is two.
/// Unlike a DenseElementsAttr, it can change, and does not outlive its use.
class Array {
public:
  /// Copies `data`, or starts with zeros if that is null.
  Array(mlir::Type element, llvm::ArrayRef<int64_t> shape,
        const void *data = nullptr);

  mlir::Type element() const { return type; }
  llvm::ArrayRef<int64_t> shape() const { return sizes; }
  llvm::ArrayRef<char> bytes() const { return memory; }
  /// Keeps the leading elements, in row-major order.
  void resize(llvm::ArrayRef<int64_t> shape);

  size_t numbers() const { return memory.size() / numberBytes; }
  /// The bits of a significand, or 0 for integers.
  int precision() const;
  /// The least positive number.
  double smallest() const;
  double get(size_t number) const;
  /// For floats. Rounds to their type.
  void set(size_t number, double value);
  /// Zero for equal values and for two NaNs, and infinite for one NaN.
  double distance(size_t number, const Array &other) const;

  /// The index of a number's element, such as "[2, 0]".
  std::string describeIndex(size_t number) const;
  std::string describeValue(size_t number) const;

private:
  llvm::APInt bitsOf(size_t number) const;

  mlir::Type type, numberType;
  /// Null for integers.
  const llvm::fltSemantics *semantics = nullptr;
  size_t numberBytes;
  llvm::SmallVector<int64_t> sizes;
  std::vector<char> memory;
};

using Arrays = std::vector<Array>;

} // namespace plait::verify
