// What the files of shape rules share. `inferShapes` picks among them.

#pragma once

#include "StableHLO/Shapes/KnownValues.h"
#include "StableHLO/Shapes/Requirements.h"

namespace plait::stablehlo {

using Shapes = llvm::SmallVector<Shape>;

/// An op with at least one result, as its shape rule sees it.
struct RuleContext {
  RuleContext(mlir::Operation *op, llvm::MutableArrayRef<Shape> operands,
              const KnownValues &known, Requirements &require);

  /// The shape of a result whose type must be static.
  llvm::Expected<Shape> statedShape(unsigned result = 0) const;
  /// The error for an operand that should hold sizes, and is not known to.
  llvm::Error dependsOnData() const;

  // These note requirements. Sizes that must be equal get one spelling.

  Shape nonNegative(Shape shape);
  /// Makes the shapes identical, apart from dimension `except`.
  void unifyShapes(llvm::ArrayRef<Shape *> shapes, int64_t except = -1);
  const Shape &unifyOperands(size_t first, size_t count, int64_t except = -1);
  void unifyPairs(Shape &a, llvm::ArrayRef<int64_t> inA, Shape &b,
                  llvm::ArrayRef<int64_t> inB, llvm::StringRef what);

  mlir::Operation *op;
  llvm::MutableArrayRef<Shape> operands;
  const KnownValues &known;
  Requirements &require;
  const Ranges &ranges;
  /// The type of the first result.
  mlir::RankedTensorType declared;
};

/// The CHLO ops that are neither elementwise nor `scan`.
Shape inferChloShape(RuleContext &context);
/// The ops by which ranks communicate.
Shapes inferCollectiveShapes(RuleContext &context);
/// The batch norms, random bits and top-k.
bool isCompound(mlir::Operation *op);
llvm::Expected<Shapes> inferCompoundShapes(RuleContext &context);
/// Convolutions and window reductions. It refuses any other custom call.
llvm::Expected<Shape> inferWindowShape(RuleContext &context);

} // namespace plait::stablehlo
