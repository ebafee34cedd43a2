#include "Driver/Targets.h"

#include "Backends/CPU/CPU.h"
#include "Backends/CUDA/CUDA.h"

namespace plait {

static std::vector<plan::BackendEntry> &targets() {
  static std::vector entries = {cpu::kEntry, cuda::kEntry};
  return entries;
}

llvm::ArrayRef<plan::BackendEntry> allTargets() { return targets(); }

void addTarget(const plan::BackendEntry &entry) { targets().push_back(entry); }

} // namespace plait
