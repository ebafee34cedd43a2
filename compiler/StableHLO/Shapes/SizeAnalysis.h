// One walk over a function that finds every shape, given those of the
// arguments. It changes nothing, so it can be repeated as the solver learns.

#pragma once

#include "StableHLO/Shapes/ArgumentSizes.h"
#include "StableHLO/Shapes/KnownValues.h"
#include "StableHLO/Shapes/Requirements.h"

namespace plait::stablehlo {

/// Dimensions of the results of branches and loops that differ from one branch
/// or trip to another.
using VaryingSizes = llvm::DenseSet<std::pair<mlir::Value, size_t>>;

class SizeAnalysis {
public:
  /// Of the solver it changes nothing but to add local symbols.
  SizeAnalysis(mlir::func::FuncOp function, const ArgumentSizes &arguments,
               const VaryingSizes &varying, SizeSolver &solver);

  /// The dimensions that should be among the varying ones, and are not.
  VaryingSizes findDisagreements() const;

  /// Reports why the function cannot be given sizes. Narrower ranges or unified
  /// symbols may cure that, so only the last analysis is asked.
  mlir::LogicalResult check() const;

  /// The first op that has no sizes, and the operands that it needs to know.
  mlir::Operation *refused = nullptr;
  llvm::SmallVector<mlir::Value> unknown;
  /// Each local symbol, and the op that makes it.
  std::vector<std::pair<Size, mlir::Operation *>> locals;
  KnownValues known;
  Requirements requirements;
  /// JAX's symbols and their values.
  std::vector<std::pair<std::string, Size>> names;
  llvm::DenseMap<mlir::Value, Shape> shapes;
  /// The assertions that only the running program can check, with their
  /// messages.
  llvm::DenseMap<mlir::Operation *, std::string> assertionsOnData;
  /// The operands that must be cast to another spelling of their shape.
  llvm::DenseMap<mlir::OpOperand *, Shape> operandCasts;
  /// The ops whose declared types are more static than the shapes they produce.
  llvm::DenseMap<mlir::Operation *, llvm::SmallVector<Shape>> producedShapes;

private:
  /// Two sizes that other requirements must show to be equal.
  struct Agreement {
    mlir::OpResult result;
    size_t dimension;
    Size first, second;
  };

  mlir::LogicalResult visit(mlir::Block &block);
  mlir::LogicalResult visit(mlir::Operation *op);
  mlir::LogicalResult visitByRule(mlir::Operation *op);
  mlir::LogicalResult visitBroadcastSizes(CustomCallOp call);
  mlir::LogicalResult visitHandledCall(CustomCallOp call);
  mlir::LogicalResult visitLapackCall(mlir::Operation *op);
  void visitBinding(CustomCallOp call);
  void visitName(CustomCallOp call);
  mlir::LogicalResult visitAssertion(CustomCallOp call);
  bool requirePredicate(CustomCallOp call, mlir::Value predicate,
                        const Requirement &wording);
  Size addLocal(mlir::Operation *op, Interval range);
  llvm::SmallVector<Shape> operandShapes(mlir::Operation *op) const;
  void castTo(mlir::OpOperand &operand, const Shape &shape);
  mlir::LogicalResult refuse(mlir::Operation *op, const llvm::Twine &message);

  // In ControlFlowSizes.cpp.

  mlir::LogicalResult visitWhile(WhileOp loop);
  mlir::LogicalResult visitCase(CaseOp op);
  mlir::LogicalResult visitChloScan(mlir::Operation *op);
  Shape castToDeclared(mlir::OpOperand &operand, mlir::Type declared);
  /// Takes what a region yields to have `shape`, except where that varies.
  void agree(mlir::OpOperand &yielded, const Shape &shape);
  /// Gives each varying dimension a new symbol.
  Shape vary(mlir::OpResult result, Shape shape);
  void limitVarying(mlir::OpResult result, const Shape &shape,
                    llvm::function_ref<Size(size_t)> limitOf);

  const VaryingSizes &varying;
  SizeSolver &solver;
  const Ranges &ranges;
  std::vector<Agreement> agreements;
  std::string refusal;
};

} // namespace plait::stablehlo
