// A file has a unit for each function, each target, each processor, and each
// choice of fixed sizes. All go through the same pipeline, one after another,
// and each inherits the data of those before it.

#pragma once

#include "Driver/Options.h"
#include "Executor/Unit.h"

namespace plait {

class Units {
public:
  /// Runs the pipeline on a module. The options name at most one function, one
  /// processor, and one value for each symbol.
  using Compile = llvm::function_ref<mlir::LogicalResult(
      mlir::ModuleOp, const CompileOptions &)>;

  Units(const CompileOptions &options, size_t programCount);

  /// Compiles a program's functions. `name`, if any, renames them.
  mlir::LogicalResult add(mlir::OwningOpRef<mlir::ModuleOp> program,
                          llvm::StringRef name, Compile compile);
  /// Refuses an option that has served none of the functions.
  mlir::LogicalResult checkOptions() const;

  llvm::ArrayRef<executor::Unit> get() const { return units; }

private:
  using Fixed = decltype(executor::Unit::fixed);

  /// A file's code for one kind of machine.
  struct Variant {
    /// The first is the one that this machine has, and the others may help it.
    llvm::ArrayRef<Target> targets;
    /// Empty for the compiling machine's.
    std::string cpu;
  };

  mlir::LogicalResult addFunction(mlir::ModuleOp program, llvm::StringRef entry,
                                  llvm::StringRef name, Compile compile);
  std::vector<std::string> stateFor(llvm::StringRef function) const;
  mlir::LogicalResult addVariant(mlir::ModuleOp program, unsigned variant,
                                 CompileOptions &chosen, Compile compile);
  mlir::LogicalResult addUnit(mlir::ModuleOp program, unsigned variant,
                              const CompileOptions &chosen, Compile compile);
  mlir::FailureOr<std::vector<Fixed>>
  listFixedSizes(mlir::ModuleOp general) const;

  const CompileOptions &options;
  SizeChoices choices;
  llvm::SmallVector<llvm::StringRef> entries;
  std::vector<Target> targets;
  /// The best comes first.
  std::vector<Variant> variants;
  bool hasSeveralFunctions;
  /// The last is the one that is being compiled.
  std::vector<std::string> functionNames;
  std::vector<mlir::OwningOpRef<mlir::ModuleOp>> modules;
  std::vector<executor::Unit> units;
};

} // namespace plait
