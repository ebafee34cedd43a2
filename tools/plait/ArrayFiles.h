// The files that arrays come in. Each is told by its content.

#pragma once

#include "StoredArray.h"

namespace plait::tool {

/// Its stored arrays keep it open.
using File = std::shared_ptr<const llvm::MemoryBuffer>;

struct NamedArray {
  std::string name;
  Array array;
};

bool isNpy(llvm::StringRef bytes);
StoredArray openNpy(const File &file);

bool isNpz(llvm::StringRef bytes);
/// In the order in which they were saved.
std::vector<StoredArray> openNpz(const File &file);
/// Replaces the file, or leaves it as it was.
void writeNpz(const std::string &path, llvm::ArrayRef<NamedArray> arrays);

bool isSafetensors(llvm::StringRef bytes);
/// Sorted by name, since the format keeps no order.
std::vector<StoredArray> openSafetensors(const File &file);

} // namespace plait::tool
