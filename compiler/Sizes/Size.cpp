#include "Sizes/Size.h"

#include "Sizes/Saturating.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MathExtras.h"

#include <algorithm>
#include <numeric>

using namespace llvm;

namespace plait {

static std::strong_ordering compareAtoms(const Size::Factor &a,
                                         const Size::Factor &b) {
  if (a == b)
    return std::strong_ordering::equal;
  if (a->kind != b->kind)
    return a->kind <=> b->kind;
  if (a->kind == Atom::Kind::Symbol)
    return a->name <=> b->name;
  std::strong_ordering order = compare(a->lhs, b->lhs);
  return std::is_eq(order) ? compare(a->rhs, b->rhs) : order;
}

static bool atomPrecedes(const Size::Factor &a, const Size::Factor &b) {
  return std::is_lt(compareAtoms(a, b));
}

static std::strong_ordering compareFactors(const Size::Term &a,
                                           const Size::Term &b) {
  return std::lexicographical_compare_three_way(
      a.factors.begin(), a.factors.end(), b.factors.begin(), b.factors.end(),
      compareAtoms);
}

std::strong_ordering compare(const Size &a, const Size &b) {
  if (a.offset != b.offset)
    return a.offset <=> b.offset;
  return std::lexicographical_compare_three_way(
      a.products.begin(), a.products.end(), b.products.begin(),
      b.products.end(), [](const Size::Term &x, const Size::Term &y) {
        return x.coefficient == y.coefficient ? compareFactors(x, y)
                                              : x.coefficient <=> y.coefficient;
      });
}

static Size fromAtom(Atom atom) {
  return Size(Size::Term{1, {std::make_shared<const Atom>(std::move(atom))}});
}

Size::Size(Term term) {
  if (term.factors.empty()) {
    offset = term.coefficient;
  } else if (term.coefficient != 0) {
    llvm::sort(term.factors, atomPrecedes);
    products.push_back(std::move(term));
  }
}

Size Size::symbol(StringRef name) {
  return fromAtom({Atom::Kind::Symbol, name.str(), 0, 0});
}

std::optional<int64_t> Size::constant() const {
  return products.empty() ? std::optional(offset) : std::nullopt;
}

std::optional<StringRef> Size::symbolName() const {
  if (offset != 0 || products.size() != 1 || products[0].coefficient != 1 ||
      products[0].factors.size() != 1 ||
      products[0].factors[0]->kind != Atom::Kind::Symbol)
    return std::nullopt;
  return products[0].factors[0]->name;
}

/// Whether `test` holds for any atom, however deeply nested.
static bool anyAtom(const Size &size, function_ref<bool(const Atom &)> test) {
  for (const Size::Term &term : size.terms())
    for (const Size::Factor &atom : term.factors)
      if (test(*atom) || anyAtom(atom->lhs, test) || anyAtom(atom->rhs, test))
        return true;
  return false;
}

bool Size::overflowed() const {
  auto atTop = [](const Size &size) {
    return isSaturated(size.offset) ||
           any_of(size.products, [](const Term &term) {
             return isSaturated(term.coefficient);
           });
  };
  return atTop(*this) || anyAtom(*this, [&](const Atom &atom) {
           return atTop(atom.lhs) || atTop(atom.rhs);
         });
}

SmallVector<StringRef> Size::symbols() const {
  SmallVector<StringRef> names;
  anyAtom(*this, [&](const Atom &atom) {
    if (atom.kind == Atom::Kind::Symbol && !is_contained(names, atom.name))
      names.push_back(atom.name);
    return false;
  });
  return names;
}

bool Size::uses(StringRef name) const {
  return anyAtom(*this, [&](const Atom &atom) { return atom.name == name; });
}

size_t Size::countAtoms() const {
  size_t count = 0;
  for (const Term &term : products)
    for (const Factor &atom : term.factors)
      count += 1 + atom->lhs.countAtoms() + atom->rhs.countAtoms();
  return count;
}

std::optional<Size> Size::coefficientOf(StringRef name) const {
  Size coefficient;
  for (Term term : products) {
    auto *found = find_if(
        term.factors, [&](const Factor &atom) { return atom->name == name; });
    bool linear = found != term.factors.end();
    if (linear)
      term.factors.erase(found);
    Size rest(std::move(term));
    if (rest.uses(name))
      return std::nullopt;
    if (linear)
      coefficient += rest;
  }
  return coefficient;
}

Size Size::substitute(
    function_ref<std::optional<Size>(StringRef)> replacement) const {
  Size sum = offset;
  for (const Term &term : products) {
    Size value = term.coefficient;
    for (const Factor &atom : term.factors)
      value *= atom->kind == Atom::Kind::Symbol
                   ? replacement(atom->name).value_or(Size(Term{1, {atom}}))
                   : apply(atom->kind, atom->lhs.substitute(replacement),
                           atom->rhs.substitute(replacement));
    sum += value;
  }
  return sum;
}

Size Size::substitute(StringRef name, const Size &replacement) const {
  return substitute([&](StringRef other) {
    return other == name ? std::optional(replacement) : std::nullopt;
  });
}

Size operator+(const Size &a, const Size &b) {
  Size sum = saturatingAdd(a.offset, b.offset);
  auto x = a.products.begin(), y = b.products.begin();
  while (x != a.products.end() && y != b.products.end()) {
    std::strong_ordering order = compareFactors(*x, *y);
    if (std::is_neq(order)) {
      sum.products.push_back(std::is_lt(order) ? *x++ : *y++);
      continue;
    }
    if (int64_t joined = saturatingAdd(x->coefficient, y->coefficient))
      sum.products.push_back({joined, x->factors});
    ++x;
    ++y;
  }
  sum.products.insert(sum.products.end(), x, a.products.end());
  sum.products.insert(sum.products.end(), y, b.products.end());
  return sum;
}

Size operator*(const Size &a, const Size &b) {
  Size sum = saturatingMultiply(a.offset, b.offset);
  auto add = [&](Size::Term x, const Size::Term &y) {
    x.coefficient = saturatingMultiply(x.coefficient, y.coefficient);
    x.factors.append(y.factors);
    sum += Size(std::move(x));
  };
  for (const Size::Term &x : a.products) {
    add(x, {b.offset, {}});
    for (const Size::Term &y : b.products)
      add(x, y);
  }
  for (const Size::Term &y : b.products)
    add(y, {a.offset, {}});
  return sum;
}

/// The quotient, if `divisor` divides `term` whatever the symbols' values.
static std::optional<Size> divideTerm(Size::Term term,
                                      const Size::Term &divisor) {
  if (term.coefficient % divisor.coefficient != 0)
    return std::nullopt;
  term.coefficient /= divisor.coefficient;
  for (const Size::Factor &atom : divisor.factors) {
    auto *found = find_if(term.factors, [&](const Size::Factor &other) {
      return std::is_eq(compareAtoms(atom, other));
    });
    if (found == term.factors.end())
      return std::nullopt;
    term.factors.erase(found);
  }
  return Size(std::move(term));
}

/// Takes whole multiples of `divisor` out of `dividend`, and counts them.
static Size extractMultiples(Size &dividend, const Size &divisor) {
  Size::Term leading = divisor.terms().empty()
                           ? Size::Term{divisor.constantTerm(), {}}
                           : divisor.terms().back();
  Size quotient;
  for (const Size::Term &term : dividend.terms())
    if (std::optional<Size> part = divideTerm(term, leading))
      quotient += *part;
  if (divisor.constant())
    quotient += divideFloorSigned(dividend.constantTerm(), leading.coefficient);
  Size rest = dividend - quotient * divisor;
  if (rest.terms().size() > dividend.terms().size())
    return 0;
  dividend = rest;
  return quotient;
}

Size floorDiv(const Size &a, const Size &b) {
  std::optional<int64_t> divisor = b.constant();
  if (divisor == 0 || a == 0)
    return 0;
  if (a.overflowed() || b.overflowed())
    return fromAtom({Atom::Kind::FloorDiv, "", a, b});
  if (divisor && *divisor < 0)
    return floorDiv(-a, -b);

  Size rest = a;
  Size quotient = extractMultiples(rest, b);
  if (rest == 0 || (divisor && rest.constant()))
    return quotient;
  if (!divisor)
    return quotient + fromAtom({Atom::Kind::FloorDiv, "", rest, b});

  int64_t common = *divisor;
  for (const Size::Term &term : rest.terms())
    common = std::gcd(common, term.coefficient);
  if (common > 1)
    return quotient + floorDiv(floorDiv(rest, common), *divisor / common);

  // floordiv(floordiv(x, c) + k, d) is floordiv(x + k*c, c*d).
  const Size::Term &only = rest.terms().front();
  if (rest.terms().size() == 1 && only.coefficient == 1 &&
      only.factors.size() == 1) {
    const Atom &inner = *only.factors.front();
    if (inner.kind == Atom::Kind::FloorDiv && inner.rhs.constant())
      return quotient + floorDiv(inner.lhs + rest.constantTerm() * inner.rhs,
                                 inner.rhs * b);
  }
  return quotient + fromAtom({Atom::Kind::FloorDiv, "", rest, b});
}

Size ceilDiv(const Size &a, const Size &b) { return floorDiv(a + b - 1, b); }

Size mod(const Size &a, const Size &b) { return a - b * floorDiv(a, b); }

static Size extreme(Atom::Kind kind, const Size &a, const Size &b) {
  if (std::optional<int64_t> difference = (a - b).constant())
    return (*difference < 0) == (kind == Atom::Kind::Min) ? a : b;
  return std::is_lt(compare(a, b)) ? fromAtom({kind, "", a, b})
                                   : fromAtom({kind, "", b, a});
}

Size min(const Size &a, const Size &b) {
  return extreme(Atom::Kind::Min, a, b);
}

Size max(const Size &a, const Size &b) {
  return extreme(Atom::Kind::Max, a, b);
}

Size apply(Atom::Kind kind, const Size &a, const Size &b) {
  return kind == Atom::Kind::FloorDiv ? floorDiv(a, b) : extreme(kind, a, b);
}

Size product(ArrayRef<Size> sizes) {
  return std::accumulate(sizes.begin(), sizes.end(), Size(1),
                         std::multiplies());
}

hash_code hash_value(const Size &size) {
  hash_code hash = llvm::hash_value(size.constantTerm());
  for (const Size::Term &term : size.terms())
    for (const Size::Factor &atom : term.factors)
      hash = hash_combine(hash, term.coefficient, atom->kind, atom->name,
                          atom->lhs, atom->rhs);
  return hash;
}

static void printAtom(raw_ostream &out, const Atom &atom) {
  if (atom.kind != Atom::Kind::Symbol) {
    out << (atom.kind == Atom::Kind::FloorDiv ? "floordiv"
            : atom.kind == Atom::Kind::Min    ? "min"
                                              : "max")
        << '(' << atom.lhs << ", " << atom.rhs << ')';
  } else if (!atom.name.empty() && !isDigit(atom.name.front()) &&
             all_of(atom.name, [](char c) {
               return isAlnum(c) || c == '_' || c == '.';
             })) {
    out << atom.name;
  } else {
    out << '"';
    printEscapedString(atom.name, out);
    out << '"';
  }
}

raw_ostream &operator<<(raw_ostream &out, const Size &size) {
  bool first = true;
  auto printTerm = [&](const Size::Term &term) {
    if (term.coefficient < 0)
      out << (first ? "-" : " - ");
    else if (!first)
      out << " + ";
    first = false;
    ListSeparator times("*");
    if (AbsoluteValue(term.coefficient) != 1 || term.factors.empty())
      out << times << AbsoluteValue(term.coefficient);
    for (const Size::Factor &atom : term.factors)
      printAtom(out << times, *atom);
  };
  for_each(size.terms(), printTerm);
  if (first || size.constantTerm() != 0)
    printTerm({size.constantTerm(), {}});
  return out;
}

std::string Size::str() const {
  std::string text;
  raw_string_ostream(text) << *this;
  return text;
}

} // namespace plait
