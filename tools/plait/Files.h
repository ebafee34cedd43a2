// Reading and writing whole files.

#pragma once

#include "llvm/Support/MemoryBuffer.h"

#include <string>

namespace plait::tool {

/// The path `-` is standard input. The buffer is named as messages name it.
std::unique_ptr<llvm::MemoryBuffer> readFile(const std::string &path);

/// Replaces the file, or leaves it as it was. The path `-` is standard output.
void writeFile(const std::string &path,
               llvm::function_ref<void(llvm::raw_ostream &)> write);

} // namespace plait::tool
