// Tells rounding from a fault.

#pragma once

#include "Driver/Verify/Array.h"
#include "mlir/IR/Location.h"

namespace plait::verify {

struct Finding {
  enum class Kind : uint8_t { Nothing, Rounding, Fault, NaN };

  Kind kind = Kind::Nothing;
  std::string description = {};
  mlir::LocationAttr location = {};
};

/// A function, as plain loops.
struct Reference {
  using Call =
      llvm::function_ref<mlir::FailureOr<Arrays>(llvm::ArrayRef<Array>)>;

  /// Its ops tell how precise it can be.
  mlir::Operation *source;
  Call asWritten;
  /// Computes in f64, and then rounds to the results' types.
  Call inF64;
  /// The same of the code under test, if there is that.
  Call optimizedInF64 = nullptr;
};

/// Compares `results` with those of `reference`. A difference is rounding if
///   - it is tiny beside the element, or beside the median of its tensor;
///   - or the reference is itself about that far from the f64 result;
///   - or it all but vanishes once both compute in f64;
///   - or the reference moves about that far when the last bits of its
///     arguments change, as it does where a sum cancels or a comparison is a
///     tie.
mlir::FailureOr<Finding> judge(llvm::ArrayRef<Array> results,
                               llvm::ArrayRef<Array> arguments,
                               const Reference &reference);

/// Between any two numbers in the same place, by `Array::distance`.
double largestDistance(llvm::ArrayRef<Array> a, llvm::ArrayRef<Array> b);

} // namespace plait::verify
