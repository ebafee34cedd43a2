#pragma once

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"

namespace plait::stablehlo {

/// Replaces calls and composites by their bodies, and copies each op once.
/// MLIR's inliner splits the caller's block at each call, which takes quadratic
/// time.
class Inliner {
public:
  /// Empties the regions of the module's composites, which are only for
  /// compilers that know them by name.
  explicit Inliner(mlir::ModuleOp module);

  mlir::LogicalResult inlineInto(mlir::func::FuncOp root);

  mlir::func::FuncOp lookup(mlir::StringAttr name) const {
    return functions.lookup<mlir::func::FuncOp>(name);
  }

private:
  /// Of a function with its calls inlined.
  struct Measures {
    uint64_t ops = 0, bodyDepth = 0, callDepth = 0;
  };

  /// Refuses what cannot be inlined, before anything is copied.
  mlir::FailureOr<Measures> measure(mlir::func::FuncOp function,
                                    mlir::Location site, uint64_t callers);
  /// Adds the ops of `region` to `all`.
  mlir::LogicalResult add(mlir::Region &region, uint64_t bodyDepth,
                          uint64_t callers, Measures &all);
  void inlineCall(mlir::Operation *call, bool isInRoot);

  mlir::SymbolTable functions;
  /// Empty while the function is being measured.
  llvm::DenseMap<mlir::func::FuncOp, std::optional<Measures>> measured;
  /// Each call that is still to be inlined, and whether the root had it.
  llvm::SmallVector<std::pair<mlir::Operation *, bool>> pending;
};

} // namespace plait::stablehlo
