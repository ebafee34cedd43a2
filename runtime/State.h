// The tensors that a session keeps from one call to the next.

#pragma once

#include "Executable.h"

#include <atomic>

namespace plait::runtime {

class State {
public:
  explicit State(const Executable &executable);

  /// Gives each tensor its first value again.
  void reset();
  std::span<std::byte> bytesOf(size_t number) const;
  /// Until it is released, a view may be used between any two calls.
  DLTensor view(size_t number);
  void releaseView(size_t number);
  bool isViewed(size_t number) const { return views[number] > 0; }
  std::span<const std::byte> bytes() const { return memory.bytes(); }

private:
  void copyFirstValues();

  const Executable &executable;
  std::vector<size_t> offsets;
  std::vector<std::atomic<int64_t>> views;
  Memory memory;
};

} // namespace plait::runtime
