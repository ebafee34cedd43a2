// The tensors that a session keeps from one call to the next.

#pragma once

#include "Executable.h"

namespace plait::runtime {

class State {
public:
  explicit State(const Executable &executable);

  /// Gives each tensor its first value again.
  void reset();
  std::byte *addressOf(size_t number) const {
    return memory.data() + offsets[number];
  }
  DLTensor view(size_t number) const;
  std::span<const std::byte> bytes() const { return memory.bytes(); }

private:
  void copyFirstValues();

  const Executable &executable;
  std::vector<size_t> offsets;
  Memory memory;
};

} // namespace plait::runtime
