// The tensors that a session keeps from one call to the next.

#pragma once

#include "Executable.h"

namespace plait::runtime {

class State {
public:
  explicit State(const Executable &executable);

  /// Gives each tensor its first value again.
  void reset();
  std::span<std::byte> bytesOf(size_t number) const;
  /// The caller may keep the view, and use it between any two calls.
  DLTensor expose(size_t number);
  bool isExposed(size_t number) const { return exposed[number]; }
  std::span<const std::byte> bytes() const { return memory.bytes(); }

private:
  void copyFirstValues();

  const Executable &executable;
  std::vector<size_t> offsets;
  std::vector<bool> exposed;
  Memory memory;
};

} // namespace plait::runtime
