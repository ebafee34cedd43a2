#include "State.h"

#include "Tensors.h"

#include <algorithm>

namespace plait::runtime {

State::State(const Executable &executable) : executable(executable) {
  constexpr size_t kLine = format::kScratchAlignment;
  const format::HeaderT &header = executable.header();
  size_t bytes = 0;
  for (const auto &state : header.states) {
    offsets.push_back(bytes);
    // The spare line keeps equal tensors out of the same sets of the cache.
    size_t lines = header.segments[state->segment]->size / kLine + 2;
    if (__builtin_add_overflow(bytes, lines * kLine, &bytes))
      bytes = SIZE_MAX;
  }
  memory =
      allocatePages(bytes, concat("the state of ", executable.info().name));
  copyFirstValues();
}

void State::copyFirstValues() {
  for (size_t number = 0; number < offsets.size(); ++number)
    std::ranges::copy(executable.firstValueOf(number), addressOf(number));
}

void State::reset() {
  std::fill_n(memory.data(), memory.size, std::byte{0});
  copyFirstValues();
}

DLTensor State::view(size_t number) const {
  if (number >= offsets.size())
    refuse(executable.info().name, " has ", counted(offsets.size(), "tensor"),
           " of state, so none has the number ", number);
  return describeState(*executable.header().states[number], addressOf(number));
}

} // namespace plait::runtime
