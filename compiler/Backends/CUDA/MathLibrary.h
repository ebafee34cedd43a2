#pragma once

namespace llvm {
class Module;
} // namespace llvm

namespace plait::cuda {

/// Gives a body to each function of the C library that `module` calls.
void linkMathLibrary(llvm::Module &module);

} // namespace plait::cuda
