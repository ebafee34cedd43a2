// Checks that the verifiers share. The passes index by the ops' attributes
// without checks of their own, and rely on these.
//
// A `?` agrees with any size, and encodings are ignored: size analysis and the
// checks on entry deal with those.

#pragma once

#include "StableHLO/IR/TensorTypes.h"

namespace plait::stablehlo {

/// Whether two element types are equal but for scales and zero points.
bool haveOneBaseline(mlir::Type a, mlir::Type b);
/// The number of places that a window takes in each dimension.
llvm::SmallVector<int64_t> countWindows(Dimensions input, const Window &window);

/// Each check reports an error on the op if it fails. Results convert to true
/// on failure, so that checks chain with `||` as parsers do.
class Check {
public:
  using Result = mlir::ParseResult;
  using Name = const llvm::Twine &;

  explicit Check(mlir::Operation *op) : op(op) {}

  Result count(Name what, int64_t actual, int64_t expected) const;
  /// The length of an attribute's list.
  Result length(Name list, size_t actual, int64_t expected) const;
  Result rank(Name what, mlir::Value tensor, int64_t expected) const;
  /// Both pass if either side is symbolic.
  Result atLeast(Name what, const Size &value, const Size &least) const;
  Result atMost(Name what, const Size &value, const Size &most) const;

  /// Each is below `rank`, and none is repeated.
  Result dimensions(Name list, Dimensions values, int64_t rank) const;
  Result sorted(Name list, Dimensions values) const;
  /// None is negative, and none is repeated.
  Result distinctIds(Name list, Dimensions ids) const;
  /// An optional list of sizes, strides or dilations.
  Result positives(Name list, std::optional<Dimensions> values,
                   int64_t length) const;
  /// The type of a window's padding, which is null if there is none.
  Result padding(mlir::ShapedType type, int64_t rank) const;

  Result extents(Name what, Dimensions actual, Dimensions expected) const;
  Result shape(Name what, mlir::Value tensor, Dimensions expected) const;
  /// Symbolic sizes count as static, and so does one bounded dimension.
  Result isStatic(Name what, mlir::Value tensor) const;
  /// An operand that gives the result's shape agrees with its type.
  Result shapeOperand(Name what, mlir::Value tensor) const;
  /// No extent of a window is larger than that of the tensor.
  Result fits(Name what, Dimensions window, Dimensions tensor) const;
  Result sliceSizes(const Shape &sizes, mlir::Value operand) const;
  /// An operand that holds one integer for each of `length` dimensions.
  Result list(Name what, mlir::Value tensor, int64_t length) const;
  Result element(Name what, mlir::Value tensor, mlir::Value like) const;
  /// The same, but for scales and zero points.
  Result baseline(Name what, mlir::Value tensor, mlir::Value like) const;
  /// The result has the operand's element type, but for the quantized axis.
  Result movedElements(mlir::Value operand) const;
  /// What contractions and convolutions share, if any of them is quantized.
  Result quantizedProduct(mlir::Value lhs, mlir::Value rhs) const;
  /// The op's one result has this shape, and the element type of `like`.
  Result result(Dimensions expected, mlir::Value like) const;
  Result types(Name what, mlir::TypeRange actual,
               mlir::TypeRange expected) const;

  Result region(Name what, mlir::Region &region, mlir::TypeRange arguments,
                mlir::TypeRange results) const;
  /// The body of a reduction or scatter over `inputs`, whose shapes agree. It
  /// combines scalars of the results' element types, which may be wider.
  /// Given `initials`, it combines tensors of their shapes instead.
  Result combiner(mlir::Region &body, mlir::ValueRange inputs,
                  mlir::ValueRange results,
                  mlir::ValueRange initials = {}) const;

private:
  mlir::Operation *op;
};

} // namespace plait::stablehlo
