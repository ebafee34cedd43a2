// What a tensor's type says before size inference, where an extent may be `?`.

#pragma once

#include "StableHLO/IR/Ops.h"

namespace plait::stablehlo {

using Dimensions = llvm::ArrayRef<int64_t>;

inline mlir::RankedTensorType typeOf(mlir::Value tensor) {
  return mlir::cast<mlir::RankedTensorType>(tensor.getType());
}
inline Dimensions dimensionsOf(mlir::Value tensor) {
  return typeOf(tensor).getShape();
}
inline int64_t rankOf(mlir::Value tensor) { return typeOf(tensor).getRank(); }
/// Those of an op's results, and of its regions' arguments.
llvm::SmallVector<mlir::Type> typesDefinedBy(mlir::Operation *op);

/// The element type, or that of its parts if it is complex.
mlir::Type realElementOf(mlir::Value tensor);
/// The element type, or the float that it stands for if it is quantized.
mlir::Type expressedElementOf(mlir::Value tensor);
std::optional<int64_t> quantizedAxisOf(mlir::Value tensor);
llvm::SmallVector<int64_t> zeroPointsOf(mlir::Type quantized);

/// The value of a size, or `?`.
int64_t extentOf(const Size &size);
/// An extent for arithmetic that cannot overflow; `?` becomes a symbol.
Size sizeOf(int64_t extent);
/// The extents at `dimensions`, or those at all the others.
llvm::SmallVector<int64_t> extentsAt(Dimensions extents, Dimensions dimensions);
llvm::SmallVector<int64_t> extentsWithout(Dimensions extents,
                                          Dimensions dimensions);

/// The lists end to end. A single element may stand for one.
template <typename T = int64_t>
llvm::SmallVector<T>
join(std::type_identity_t<llvm::ArrayRef<llvm::ArrayRef<T>>> lists) {
  llvm::SmallVector<T> all;
  for (llvm::ArrayRef<T> list : lists)
    llvm::append_range(all, list);
  return all;
}

/// The values of an operand that is a constant list of integers.
std::optional<llvm::SmallVector<int64_t>> constantsIn(mlir::Value list);
/// The same for any list of a static length, with `?` where it is no constant.
Shape sizesListedIn(mlir::Value list);

} // namespace plait::stablehlo
