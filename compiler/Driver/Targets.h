// The backends that the option `target` can name.

#pragma once

#include "Plan/IR/BackendEntry.h"

namespace plait {

/// A position among `allTargets()`.
enum class Target : size_t { CPU };

llvm::ArrayRef<plan::BackendEntry> allTargets();
inline const plan::BackendEntry &backendOf(Target target) {
  return allTargets()[static_cast<size_t>(target)];
}

std::optional<Target> findTarget(llvm::StringRef name);

/// For a backend that is not built in. It must come before any other use.
void addTarget(const plan::BackendEntry &entry);

} // namespace plait
