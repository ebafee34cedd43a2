#include "Sizes/Ranges.h"

#include "Sizes/Saturating.h"
#include "llvm/ADT/STLExtras.h"

#include <algorithm>
#include <numeric>

using namespace llvm;

namespace plait {

void Ranges::addSymbol(StringRef name, Interval range, int64_t typical) {
  known[name] = {range, typical, std::nullopt};
}

Size Ranges::addIndex(StringRef name, const Size &extent) {
  int64_t last = std::max<int64_t>(rangeOf(extent - 1).max, 0);
  known[name] = {{0, last}, typicalOf(extent) / 2, extent};
  return Size::symbol(name);
}

void Ranges::setLimit(StringRef name, const Size &limit) {
  Known &symbol = known[name];
  symbol.extent = limit + 1;
  symbol.range.max = std::min(symbol.range.max, rangeOf(limit).max);
}

/// The range of an operation that takes its extremes at the corners.
static Interval overCorners(Interval a, Interval b,
                            function_ref<int64_t(int64_t, int64_t)> operation) {
  auto [low, high] =
      std::minmax({operation(a.min, b.min), operation(a.min, b.max),
                   operation(a.max, b.min), operation(a.max, b.max)});
  return {low, high};
}

Interval Ranges::rangeOf(const Atom &atom) const {
  if (atom.kind == Atom::Kind::Symbol) {
    auto found = known.find(atom.name);
    return found == known.end() ? Interval() : found->second.range;
  }
  Interval a = rangeOf(atom.lhs), b = rangeOf(atom.rhs);
  if (atom.kind == Atom::Kind::Min)
    return {std::min(a.min, b.min), std::min(a.max, b.max)};
  if (atom.kind == Atom::Kind::Max)
    return {std::max(a.min, b.min), std::max(a.max, b.max)};
  if (b.min < 0)
    return {};
  if (b.min == 0)
    return {std::min<int64_t>(a.min, 0), std::max<int64_t>(a.max, 0)};
  return overCorners(a, b, [](int64_t x, int64_t y) {
    return isSaturated(x) ? x : divideFloorSigned(x, y);
  });
}

Interval Ranges::rangeOf(const Size &size) const {
  Interval sum = {size.constantTerm(), size.constantTerm()};
  for (const Size::Term &term : size.terms()) {
    Interval range = {term.coefficient, term.coefficient};
    for (const Size::Factor &atom : term.factors)
      range = overCorners(range, rangeOf(*atom), saturatingMultiply);
    sum = {saturatingAdd(sum.min, range.min),
           saturatingAdd(sum.max, range.max)};
  }

  // The two halves of a remainder cancel, which intervals cannot see.
  for (const Size::Term &term : size.terms()) {
    const Atom &atom = *term.factors.back();
    std::optional<int64_t> divisor = atom.rhs.constant();
    if (term.factors.size() != 1 || atom.kind != Atom::Kind::FloorDiv ||
        !divisor || *divisor <= 0 || term.coefficient % *divisor != 0)
      continue;
    int64_t scale = -term.coefficient / *divisor;
    Size rest = size - Size(term) - atom.lhs * scale;
    if (rest.terms().size() >= size.terms().size())
      continue;
    Interval others = rangeOf(rest);
    Interval remainder =
        overCorners({scale, scale}, {0, *divisor - 1}, saturatingMultiply);
    return {std::max(sum.min, saturatingAdd(others.min, remainder.min)),
            std::min(sum.max, saturatingAdd(others.max, remainder.max))};
  }
  return sum;
}

bool Ranges::isLocal(const Size &size) const {
  return any_of(size.symbols(), [&](StringRef name) {
    auto found = known.find(name);
    return found != known.end() && found->second.extent;
  });
}

Size Ranges::upperBound(const Atom &atom) const {
  if (atom.kind == Atom::Kind::Symbol) {
    const Known &symbol = known.at(atom.name);
    return min(upperBound(*symbol.extent - 1), symbol.range.max);
  }
  if (atom.kind != Atom::Kind::FloorDiv)
    return apply(atom.kind, upperBound(atom.lhs), upperBound(atom.rhs));
  if (isLocal(atom.rhs) || rangeOf(atom.rhs).min < 1)
    return rangeOf(atom).max;
  return plait::floorDiv(upperBound(atom.lhs), atom.rhs);
}

Size Ranges::upperBound(const Size &size) const {
  Size sum = size.constantTerm();
  for (const Size::Term &term : size.terms()) {
    auto isNegative = [&](const Size::Factor &x) {
      return rangeOf(*x).min < 0;
    };
    if (!isLocal(Size(term))) {
      sum += Size(term);
    } else if (term.coefficient < 0 || any_of(term.factors, isNegative)) {
      sum += rangeOf(Size(term)).max;
    } else {
      Size product = term.coefficient;
      for (const Size::Factor &atom : term.factors) {
        Size factor(Size::Term{1, {atom}});
        product *= isLocal(factor) ? upperBound(*atom) : factor;
      }
      sum += product;
    }
  }
  return sum;
}

int64_t Ranges::typicalOf(const Size &size) const {
  return size
      .substitute([&](StringRef name) {
        auto found = known.find(name);
        return Size(found == known.end() ? 1 : found->second.typical);
      })
      .constantTerm();
}

bool Ranges::provesNonNegative(const Size &size, int budget) const {
  if (rangeOf(size).min >= 0)
    return true;
  if (budget == 0)
    return false;

  // A size that only falls as an index grows is least at the last index, and
  // one that only rises with a symbol is least at the symbol's minimum.
  for (bool indices : {true, false})
    for (StringRef name : size.symbols()) {
      auto found = known.find(name);
      if (found == known.end() || found->second.extent.has_value() != indices)
        continue;
      std::optional<Size> slope = size.coefficientOf(name);
      if (!slope)
        continue;
      const Known &symbol = found->second;
      Interval slopes = rangeOf(*slope);
      if (slopes.min >= 0 && !isSaturated(symbol.range.min))
        return provesNonNegative(size.substitute(name, symbol.range.min),
                                 budget - 1);
      if (slopes.max <= 0 && symbol.extent)
        return provesNonNegative(size.substitute(name, *symbol.extent - 1),
                                 budget - 1);
    }
  return false;
}

bool Ranges::provesAtMost(const Size &a, const Size &b) const {
  constexpr int kMaxSubstitutions = 8;
  return provesNonNegative(b - a, kMaxSubstitutions);
}

Size Ranges::floorDiv(const Size &a, const Size &b) const {
  auto isBelow = [&](const Size &value, const Size &limit) {
    return provesAtMost(0, value) && provesAtMost(value, limit - 1);
  };
  if (isBelow(a, b))
    return 0;
  // As in a roll backwards.
  if (a.constant().value_or(0) < 0 && isBelow(a + b, b))
    return -1;

  // Where a = step*coarse + fine, with 0 <= fine < step and step dividing b,
  // `fine` cannot change the quotient. Try each step that the terms suggest.
  SmallVector<Size> steps = {b};
  if (std::optional<int64_t> divisor = b.constant(); divisor > 0)
    for (const Size::Term &term : a.terms())
      if (int64_t step = std::gcd(term.coefficient, *divisor); step > 1)
        steps.push_back(step);
  for (const Size &step : steps) {
    Size coarse = step.constant() ? plait::floorDiv(a.constantTerm(), step) : 0;
    for (const Size::Term &term : a.terms()) {
      Size part = plait::floorDiv(Size(term), step);
      if (part * step == Size(term))
        coarse += part;
    }
    if (coarse != 0 && isBelow(a - coarse * step, step))
      return step == b ? coarse : floorDiv(coarse, plait::floorDiv(b, step));
  }
  return plait::floorDiv(a, b);
}

Size Ranges::mod(const Size &a, const Size &b) const {
  return a - b * floorDiv(a, b);
}

Size Ranges::min(const Size &a, const Size &b) const {
  return provesAtMost(a, b) ? a : provesAtMost(b, a) ? b : plait::min(a, b);
}

Size Ranges::max(const Size &a, const Size &b) const {
  return provesAtMost(a, b) ? b : provesAtMost(b, a) ? a : plait::max(a, b);
}

} // namespace plait
