// What is known of the values of symbols, and what follows for sizes.

#pragma once

#include "Sizes/Size.h"
#include "llvm/ADT/StringMap.h"

#include <limits>

namespace plait {

/// An inclusive range. The extreme values of int64_t stand for infinities.
struct Interval {
  static constexpr int64_t kInfinity = std::numeric_limits<int64_t>::max();
  int64_t min = -kInfinity;
  int64_t max = kInfinity;
};

class Ranges {
public:
  /// Declares, or redeclares, a symbol that stands for a dimension.
  void addSymbol(llvm::StringRef name, Interval range, int64_t typical);
  /// Declares a symbol that takes the values 0 <= name < extent.
  Size addIndex(llvm::StringRef name, const Size &extent);
  /// Says that a declared symbol is local, and at most `limit`.
  void setLimit(llvm::StringRef name, const Size &limit);

  /// Holds every value that `size` can take. Undeclared symbols take any.
  Interval rangeOf(const Size &size) const;
  /// Whether `size` uses an index or a local symbol.
  bool isLocal(const Size &size) const;
  /// A size that uses neither, and is never smaller than `size`.
  Size upperBound(const Size &size) const;
  /// The same for a length. A limit may be negative in a call that never binds
  /// its symbol, but room never is.
  Size roomFor(const Size &length) const {
    return isLocal(length) ? max(upperBound(length), 0) : length;
  }
  /// The value when each symbol has its typical value.
  int64_t typicalOf(const Size &size) const;
  /// Whether a <= b always holds. False also means "unknown".
  bool provesAtMost(const Size &a, const Size &b) const;

  /// As the free functions, but simpler where the ranges allow.
  Size floorDiv(const Size &a, const Size &b) const;
  Size mod(const Size &a, const Size &b) const;
  Size min(const Size &a, const Size &b) const;
  Size max(const Size &a, const Size &b) const;

private:
  struct Known {
    Interval range;
    int64_t typical;
    std::optional<Size> extent;
  };

  Interval rangeOf(const Atom &atom) const;
  Size upperBound(const Atom &atom) const;
  bool provesNonNegative(const Size &size, int budget) const;

  llvm::StringMap<Known> known;
};

} // namespace plait
