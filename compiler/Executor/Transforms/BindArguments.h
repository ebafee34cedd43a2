// The steps of `executor-bind-arguments` that look arguments up by name.

#pragma once

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/ADT/SetVector.h"

#include <map>

namespace plait::executor {

struct ArgumentNames {
  explicit ArgumentNames(mlir::func::FuncOp entry);

  /// Such as "params.dense.kernel". An argument without a name has one too.
  std::string pathOf(unsigned argument) const;
  /// All the paths, for a message.
  std::string list() const;

  /// As the program has them. Empty for an argument without one.
  llvm::SmallVector<std::string> given;
};

/// What a session keeps between calls.
struct State {
  llvm::SetVector<unsigned> arguments;
  /// By result, the argument whose next value it is.
  std::map<unsigned, unsigned> replaced;
};

/// Each option is NAME, NAME=FIRST_RESULT or NAME=none.
mlir::FailureOr<State> findState(mlir::func::FuncOp entry,
                                 const ArgumentNames &names,
                                 llvm::ArrayRef<std::string> options);

/// For each argument, the weight of its name in the files, or null.
mlir::FailureOr<llvm::SmallVector<mlir::ElementsAttr>>
findWeights(mlir::func::FuncOp entry, const ArgumentNames &names,
            llvm::ArrayRef<std::string> paths);

} // namespace plait::executor
