// The values inside small integer tensors, as far as they follow from sizes.

#pragma once

#include "StableHLO/IR/Ops.h"

namespace plait::stablehlo {

/// A place in a static tensor, counted in row-major order.
struct Element {
  mlir::Value tensor;
  int64_t index;

  bool operator==(const Element &) const = default;
};

/// Whether a tensor's elements are followed one by one.
bool isSmallInteger(mlir::Type type);

/// Follows `element` back through the ops that only move it.
Element originOf(Element element);

class KnownValues {
public:
  explicit KnownValues(const Ranges &ranges) : ranges(ranges) {}

  /// Works out the result of `op`, whose operands have been seen.
  void track(mlir::Operation *op);
  /// For an element that is defined to be this size, and so does not wrap.
  void trackSize(Element element, const Size &size);
  void trackSize(mlir::Value scalar, const Size &size) {
    trackSize({scalar, 0}, size);
  }
  void trackCopy(mlir::Value copy, mlir::Value original);

  std::optional<Size> lookup(Element element) const;
  /// Every element, if all are known.
  std::optional<Shape> lookupAll(mlir::Value tensor) const;
  /// `a - b`, which may be known although neither is.
  std::optional<Size> difference(Element a, Element b) const;
  /// Whether a step on the way to `tensor` may overflow its type. It then still
  /// says which size the program means, but not which bits it computes.
  bool mayWrap(mlir::Value tensor) const { return wrapping.contains(tensor); }

  /// The tensors for which `lookupAll` has failed.
  mutable llvm::SmallVector<mlir::Value> misses;

private:
  std::optional<Size> compute(mlir::Operation *op, int64_t index) const;

  const Ranges &ranges;
  llvm::DenseMap<mlir::Value, llvm::SmallVector<std::optional<Size>, 1>> values;
  llvm::DenseSet<mlir::Value> wrapping;
};

} // namespace plait::stablehlo
