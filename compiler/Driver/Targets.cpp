#include "Driver/Targets.h"

#include "Backends/CPU/CPU.h"
#include "Backends/CUDA/CUDA.h"
#include "Backends/TensorRT/TensorRT.h"

namespace plait {

static std::vector<plan::BackendEntry> &targets() {
  static std::vector entries = {cpu::kEntry, cuda::kEntry, tensorrt::kEntry};
  return entries;
}

llvm::ArrayRef<plan::BackendEntry> allTargets() { return targets(); }

std::optional<Target> findTarget(llvm::StringRef name) {
  auto found = std::ranges::find(targets(), name, &plan::BackendEntry::name);
  if (found == targets().end())
    return std::nullopt;
  return static_cast<Target>(found - targets().begin());
}

void addTarget(const plan::BackendEntry &entry) { targets().push_back(entry); }

} // namespace plait
