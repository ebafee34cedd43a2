#include "State.h"

#include "Tensors.h"

#include <algorithm>

namespace plait::runtime {

State::State(const Executable &executable)
    : executable(executable), views(executable.header().states.size()) {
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
    std::ranges::copy(executable.firstValueOf(number), bytesOf(number).data());
}

void State::reset() {
  std::fill_n(memory.data(), memory.size, std::byte{0});
  copyFirstValues();
}

std::span<std::byte> State::bytesOf(size_t number) const {
  const format::HeaderT &header = executable.header();
  return {memory.data() + offsets[number],
          header.segments[header.states[number]->segment]->size};
}

DLTensor State::view(size_t number) {
  if (number >= offsets.size())
    refuse(executable.info().name, " has ", counted(offsets.size(), "tensor"),
           " of state, so none has the number ", number);
  ++views[number];
  return viewOfState(*executable.header().states[number],
                     bytesOf(number).data());
}

void State::releaseView(size_t number) {
  if (number >= views.size() || !isViewed(number))
    refuse("there is no view of the state with the number ", number);
  --views[number];
}

} // namespace plait::runtime
