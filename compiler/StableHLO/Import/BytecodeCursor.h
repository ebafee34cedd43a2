#pragma once

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/ADT/Twine.h"
#include "llvm/ADT/bit.h"

#include <string>

namespace plait::stablehlo {

/// Reads the numbers and stretches that MLIR's bytecode is made of. Cursors
/// share one problem, and once there is one they all read as empty and zero, so
/// every loop over a count ends and callers need not test each step.
class BytecodeCursor {
public:
  BytecodeCursor(llvm::StringRef bytes, std::string &problem)
      : bytes(bytes), problem(&problem) {}

  explicit operator bool() const { return problem->empty(); }
  llvm::StringRef rest() const { return *this ? bytes : ""; }
  bool empty() const { return rest().empty(); }

  void refuse(const llvm::Twine &message) const {
    if (*this)
      *problem = message.str();
  }
  bool require(bool condition, const llvm::Twine &cause) const {
    if (!condition)
      refuse("the StableHLO bytecode is damaged or cut short: " + cause);
    return bool(*this);
  }

  BytecodeCursor take(uint64_t size) {
    require(size <= bytes.size(), "it needs " + llvm::Twine(size) +
                                      " bytes where " +
                                      llvm::Twine(bytes.size()) + " remain");
    BytecodeCursor part(rest().take_front(size), *problem);
    bytes = bytes.substr(size);
    return part;
  }

  uint8_t byte() {
    llvm::StringRef one = take(1).rest();
    return one.empty() ? 0 : one[0];
  }

  /// The trailing zeros of the first byte say how many more follow.
  uint64_t number() {
    uint8_t first = byte();
    int more = llvm::countr_zero(first);
    uint64_t high = 0;
    for (char next : llvm::reverse(take(more).rest()))
      high = high << 8 | static_cast<uint8_t>(next);
    return more == 8 ? high : (high << 8 | first) >> (more + 1);
  }

  /// A number, and a flag in its lowest bit.
  std::pair<uint64_t, bool> flagged() {
    uint64_t both = number();
    return {both >> 1, both & 1};
  }

  /// Each of the things counted takes at least a byte.
  uint64_t plausible(uint64_t count) const {
    return require(count <= bytes.size(),
                   "it lists " + llvm::Twine(count) + " items in " +
                       llvm::Twine(bytes.size()) + " bytes")
               ? count
               : 0;
  }
  uint64_t count() { return plausible(number()); }

  bool isIndex(uint64_t index, size_t count, llvm::StringRef noun) const {
    return require(index < count, "it refers to " + noun + " " +
                                      llvm::Twine(index) + " of " +
                                      llvm::Twine(count));
  }

  /// The contents of a section whose kind has been read.
  BytecodeCursor section() { return take(number()); }

private:
  llvm::StringRef bytes;
  std::string *problem;
};

} // namespace plait::stablehlo
