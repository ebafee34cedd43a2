// Symbolic integers: tensor dimensions, byte offsets and the indices in
// kernels.

#pragma once

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/Hashing.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/Support/raw_ostream.h"

#include <compare>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace plait {

struct Atom;

/// An integer expression in normal form: a constant plus a sorted sum of
/// products of atoms. Two sizes that compare equal have the same value; two
/// that differ may still have, which `Ranges` can sometimes prove.
///
/// A remainder is kept as `a - b*floordiv(a, b)`, so an index that is split and
/// joined again cancels by plain algebra: `4*floordiv(i, 4) + mod(i, 4)` is
/// `i`.
///
/// Coefficients saturate rather than wrap; see `overflowed`.
class Size {
public:
  using Factor = std::shared_ptr<const Atom>;
  struct Term {
    int64_t coefficient;
    llvm::SmallVector<Factor, 2> factors;
  };

  Size(int64_t constant = 0) : offset(constant) {}
  explicit Size(Term term);
  static Size symbol(llvm::StringRef name);

  /// The value, if it depends on no symbol.
  std::optional<int64_t> constant() const;
  /// The name, if this is one symbol and nothing else.
  std::optional<llvm::StringRef> symbolName() const;
  int64_t constantTerm() const { return offset; }
  llvm::ArrayRef<Term> terms() const { return products; }
  /// Whether a coefficient has left the range of 64 bits.
  bool overflowed() const;

  /// The symbols in it, each once.
  llvm::SmallVector<llvm::StringRef> symbols() const;
  bool uses(llvm::StringRef name) const;
  /// At any depth, which measures how long the expression is.
  size_t countAtoms() const;
  /// The `c` for which this is `c*name + rest`, where neither uses `name`.
  std::optional<Size> coefficientOf(llvm::StringRef name) const;
  /// Replaces each symbol for which `replacement` has a value.
  Size substitute(llvm::function_ref<std::optional<Size>(llvm::StringRef)>
                      replacement) const;
  Size substitute(llvm::StringRef name, const Size &replacement) const;

  std::string str() const;

  friend Size operator+(const Size &a, const Size &b);
  friend Size operator*(const Size &a, const Size &b);
  friend Size operator-(const Size &a, const Size &b) { return a + b * -1; }
  Size operator-() const { return *this * -1; }
  Size &operator+=(const Size &other) { return *this = *this + other; }
  Size &operator*=(const Size &other) { return *this = *this * other; }

  /// An arbitrary but fixed order, for sorting and for keys.
  friend std::strong_ordering compare(const Size &a, const Size &b);
  friend bool operator==(const Size &a, const Size &b) {
    return std::is_eq(compare(a, b));
  }

private:
  int64_t offset = 0;
  std::vector<Term> products;
};

/// What a product is made of: a symbol, or an operation that does not expand.
struct Atom {
  enum class Kind : uint8_t { Symbol, FloorDiv, Min, Max };
  Kind kind;
  std::string name;
  Size lhs, rhs;
};

/// Rounds down. A divisor of zero gives an arbitrary value, never a fault.
Size floorDiv(const Size &a, const Size &b);
/// For a positive divisor.
Size ceilDiv(const Size &a, const Size &b);
Size mod(const Size &a, const Size &b);
Size min(const Size &a, const Size &b);
Size max(const Size &a, const Size &b);
/// Applies the operation of an atom that is not a symbol.
Size apply(Atom::Kind kind, const Size &a, const Size &b);

using Shape = llvm::SmallVector<Size, 4>;
Size product(llvm::ArrayRef<Size> sizes);

llvm::hash_code hash_value(const Size &size);
inline llvm::hash_code hash_value(const Shape &shape) {
  return llvm::hash_combine_range(shape);
}
llvm::raw_ostream &operator<<(llvm::raw_ostream &out, const Size &size);

} // namespace plait
