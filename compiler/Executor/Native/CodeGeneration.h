#pragma once

#include "Executor/Native/Processor.h"
#include "llvm/ADT/SmallString.h"

namespace llvm {
class Module;
class TargetMachine;
} // namespace llvm

namespace plait::executor {

/// Runs passes that are spelt as for `opt`.
void optimize(llvm::Module &module, llvm::TargetMachine &machine,
              llvm::StringRef pipeline);

/// Optimizes `module` with the given effort, from 0 to 2, and compiles it to a
/// position-independent object file.
llvm::SmallString<0> compileToObject(llvm::Module &module,
                                     const Processor &processor, int effort);

} // namespace plait::executor
