#include "StableHLO/Shapes/SizeSolver.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/FormatVariadic.h"

#include <algorithm>
#include <cmath>
#include <numeric>

using namespace llvm;

namespace plait::stablehlo {

Shape Requirement::asInequalities() const {
  return kind == Kind::NonNegative ? Shape{size} : Shape{size, -size};
}

/// The `c` for which `size` is `c*name + rest`, if it is a constant; else zero.
static int64_t slopeOf(const Size &size, StringRef name) {
  std::optional<Size> slope = size.coefficientOf(name);
  return slope ? slope->constant().value_or(0) : 0;
}

/// Finds the `name` that makes `zero` vanish.
static std::optional<Size> solveFor(StringRef name, const Size &zero) {
  int64_t slope = slopeOf(zero, name);
  if (slope != 1 && slope != -1)
    return std::nullopt;
  return Size::symbol(name) - zero * slope;
}

/// Rewrites `q*floordiv(a, b) + rest == 0`, where `a` uses `name`, as
/// `q*a + b*rest == 0`, which is the same if the division is exact.
static Size multiplyOut(const Size &zero, StringRef name) {
  for (const Size::Term &term : zero.terms()) {
    const Atom &atom = *term.factors.front();
    if (term.factors.size() == 1 && atom.kind == Atom::Kind::FloorDiv &&
        atom.rhs.constant() && atom.lhs.uses(name))
      return atom.lhs * term.coefficient + (zero - Size(term)) * atom.rhs;
  }
  return zero;
}

SizeSolver::Symbol *SizeSolver::find(StringRef name) {
  auto found = find_if(
      symbols, [&](const Symbol &symbol) { return symbol.name == name; });
  return found == symbols.end() ? nullptr : &*found;
}

Size SizeSolver::addDimension(unsigned argument, unsigned dimension) {
  std::string name = formatv("arg{0}.{1}", argument, dimension);
  symbols.push_back({name, name, argument, dimension});
  publishRange(symbols.back());
  return definitions[name] = Size::symbol(name);
}

void SizeSolver::addElement(StringRef name, unsigned argument, unsigned element,
                            Interval range) {
  auto place = find_if(symbols, [](const Symbol &symbol) {
    return symbol.origin != Origin::Element;
  });
  publishRange(*symbols.insert(
      place, {name.str(), "", argument, element, range, Origin::Element}));
  definitions[name] = Size::symbol(name);
}

Size SizeSolver::addLocal(StringRef name, Interval range) {
  if (!knows(name)) {
    symbols.push_back({name.str(), "", 0, 0, range, Origin::Program});
    publishRange(symbols.back());
    definitions[name] = Size::symbol(name);
  }
  return Size::symbol(name);
}

void SizeSolver::addAlias(StringRef alias, StringRef name) {
  definitions.try_emplace(alias, Size::symbol(name));
}

Size SizeSolver::resolve(const Size &size) const {
  return size.substitute([&](StringRef name) -> std::optional<Size> {
    auto found = definitions.find(name);
    if (found == definitions.end())
      return std::nullopt;
    return found->second;
  });
}

void SizeSolver::eliminate(std::string name, const Size &replacement) {
  erase_if(symbols, [&](const Symbol &symbol) { return symbol.name == name; });
  for (auto &definition : definitions)
    definition.second = definition.second.substitute(name, replacement);
  for (Symbol &symbol : symbols)
    if (symbol.limit) {
      symbol.limit = symbol.limit->substitute(name, replacement);
      publishRange(symbol);
    }
}

void SizeSolver::publishRange(const Symbol &symbol) {
  ranges.addSymbol(symbol.name, symbol.range, symbol.range.min);
  if (symbol.origin == Origin::Program)
    ranges.setLimit(symbol.name, symbol.limit.value_or(symbol.range.max));
}

bool SizeSolver::adoptName(StringRef name, const Size &value) {
  if (name.empty() || definitions.contains(name))
    return false;
  if (value.constant())
    return definitions.try_emplace(name, value).second;
  SmallVector<StringRef> unnamed = value.symbols();
  if (!all_of(unnamed, [&](StringRef used) { return find(used); }))
    return false;
  erase_if(unnamed, [&](StringRef used) { return find(used)->isNamed(); });
  if (unnamed.size() != 1 || ranges.isLocal(value))
    return false;
  // JAX asserts that the divisions in the value of a symbol are exact.
  std::optional<Size> dimension =
      solveFor(unnamed[0], multiplyOut(value - Size::symbol(name), unnamed[0]));
  if (!dimension || slopeOf(*dimension, name) == 0)
    return false;

  Symbol symbol = *find(unnamed[0]);
  symbol.name = name;
  eliminate(symbol.source, *dimension);
  symbols.insert(find_if(symbols,
                         [](const Symbol &other) {
                           return !other.isNamed() ||
                                  other.origin == Origin::Program;
                         }),
                 symbol);
  publishRange(symbol);
  definitions[name] = Size::symbol(name);
  adoptedNames.emplace_back(name);
  return true;
}

bool SizeSolver::adoptNames(ArrayRef<std::pair<std::string, Size>> names) {
  // The value of one name may use others, in any order.
  auto adopt = [&](const auto &entry) {
    return adoptName(entry.first, resolve(entry.second));
  };
  bool changed = false;
  while (any_of(names, adopt))
    changed = true;
  return changed;
}

std::vector<std::string> SizeSolver::getNames() const {
  std::vector<std::string> names = adoptedNames;
  for (const Symbol &symbol : symbols)
    if (!is_contained(names, symbol.name))
      names.push_back(symbol.name);
  return names;
}

bool SizeSolver::isValue(StringRef name) const {
  return any_of(symbols, [&](const Symbol &symbol) {
    return symbol.origin != Origin::Dimension &&
           definitions.lookup(name) == Size::symbol(symbol.name);
  });
}

std::optional<Size> SizeSolver::sizeOf(const Bound &bound) const {
  Size size = 1;
  for (StringRef name : bound.factors()) {
    if (!knows(name))
      return std::nullopt;
    size *= definitions.at(name);
  }
  return size;
}

SmallVector<Requirement, 2>
SizeSolver::requirementsOf(const Bound &bound) const {
  std::optional<Size> size = sizeOf(bound);
  if (!size)
    return {};
  std::string message = formatv("{0} = {{0} is outside its bound {1}..{2}",
                                bound.name, bound.min, bound.max);
  SmallVector<Requirement, 2> requirements;
  auto require = [&](const Size &margin) {
    requirements.push_back(
        {Requirement::Kind::NonNegative, margin, message, {*size}});
  };
  require(*size - bound.min);
  if (bound.max == Interval::kInfinity)
    return requirements;
  require(bound.max - *size);

  // Where no factor is zero, the product's bound is also each factor's.
  SmallVector<StringRef> factors = bound.factors();
  if (factors.size() > 1 && all_of(factors, [&](StringRef name) {
        return ranges.provesAtMost(bound.min == 0, definitions.at(name));
      }))
    for (StringRef name : factors)
      require(bound.max - definitions.at(name));
  return requirements;
}

bool SizeSolver::unify(const Size &zero) {
  int64_t common = zero.constantTerm();
  for (const Size::Term &term : zero.terms())
    common = std::gcd(common, term.coefficient);
  Size reduced = floorDiv(zero, common);

  // A named symbol stays, since users refer to it. Of the others the last goes,
  // and rather as a sum than as a difference.
  for (bool sumsOnly : {true, false})
    for (const Symbol &symbol : reverse(symbols)) {
      if (symbol.isNamed() || !reduced.uses(symbol.name))
        continue;
      std::optional<Size> value = solveFor(symbol.name, reduced);
      if (!value)
        continue;
      Interval range = ranges.rangeOf(*value);
      if (range.max < symbol.range.min || range.min > symbol.range.max ||
          (sumsOnly && range.min < 0))
        continue;
      eliminate(symbol.name, *value);
      return true;
    }
  return false;
}

bool SizeSolver::narrow(const Size &nonNegative) {
  SmallVector<StringRef> names = nonNegative.symbols();
  Symbol *symbol = names.size() == 1 ? find(names[0]) : nullptr;
  int64_t slope = symbol ? slopeOf(nonNegative, symbol->name) : 0;
  if (slope == 0)
    return false;

  Interval range = symbol->range;
  int64_t rest = nonNegative.constantTerm();
  if (slope > 0)
    range.min = std::max(range.min, divideCeilSigned(-rest, slope));
  else
    range.max = std::min(range.max, divideFloorSigned(rest, -slope));
  // An empty range is reported later, with the requirement that cannot hold.
  if (range.min > range.max ||
      (range.min == symbol->range.min && range.max == symbol->range.max))
    return false;
  symbol->range = range;
  publishRange(*symbol);
  // The runtime checks a dimension whatever it is, but a value only as a
  // symbol.
  if (range.min == range.max && symbol->origin == Origin::Dimension)
    eliminate(symbol->name, range.min);
  // Limits follow the ranges of the symbols in them.
  for (const Symbol &other : symbols)
    if (other.limit)
      publishRange(other);
  return true;
}

/// From `limit - name >= 0`, where `name` is the latest of the symbols.
bool SizeSolver::learnLimit(const Size &nonNegative) {
  Symbol &latest = *find_if(reverse(symbols), [&](const Symbol &symbol) {
    return nonNegative.uses(symbol.name);
  });
  Size limit = nonNegative + Size::symbol(latest.name);
  if (latest.limit || limit.uses(latest.name) || limit.constant())
    return false;
  latest.limit = limit;
  publishRange(latest);
  return true;
}

bool SizeSolver::learn(const Requirement &requirement) {
  Size size = resolve(requirement.size);
  if (size.constant() || size.overflowed())
    return false;
  // What holds of a local symbol is checked only when that is bound.
  if (ranges.isLocal(size))
    return any_of(Requirement{requirement.kind, size, "", {}}.asInequalities(),
                  [&](const Size &x) { return narrow(x) || learnLimit(x); });
  if (requirement.kind == Requirement::Kind::NonNegative)
    return narrow(size);
  if (unify(size))
    return true;
  bool raised = narrow(size);
  return narrow(-resolve(size)) || raised;
}

bool SizeSolver::learn(ArrayRef<Requirement> requirements) {
  bool changed = false;
  for (bool probable : {false, true}) {
    for (const Requirement &requirement : requirements)
      if (probable == (requirement.kind == Requirement::Kind::ProbablyZero))
        changed |= learn(requirement);
    if (changed)
      return true;
  }
  return false;
}

/// The geometric middle, unless only an integer type ends the range.
static int64_t middleOf(Interval range) {
  constexpr int64_t kTypicalIfUnbounded = 128;
  if (range.max >= INT32_MAX)
    return kTypicalIfUnbounded;
  return std::llround(std::sqrt(std::max<int64_t>(range.min, 1)) *
                      std::sqrt(std::max<int64_t>(range.max, 0)));
}

StringMap<int64_t> SizeSolver::chooseTypicals(ArrayRef<Bound> bounds) const {
  StringMap<int64_t> typicals;
  StringSet<> stated;
  auto choose = [&](StringRef name, int64_t value) {
    auto [low, high] = ranges.rangeOf(Size::symbol(name));
    typicals[name] = std::clamp(value, low, std::max(low, high));
  };
  auto valueOf = [&](const Size &size) {
    return size.substitute([&](StringRef name) { return typicals[name]; })
        .constantTerm();
  };
  // Moves one symbol so that `size` comes as near to `target` as it can.
  auto aim = [&](const Size &size, StringRef name, int64_t target) {
    std::optional<Size> slope = size.coefficientOf(name);
    if (int64_t step = slope ? valueOf(*slope) : 0)
      choose(name,
             typicals[name] + divideFloorSigned(target - valueOf(size), step));
  };

  for (const Symbol &symbol : symbols)
    choose(symbol.name, middleOf(ranges.rangeOf(Size::symbol(symbol.name))));
  for (const Bound &bound : bounds)
    if (std::optional<Size> size = sizeOf(bound);
        size && bound.typical && size->symbols().size() == 1) {
      aim(*size, size->symbols()[0], *bound.typical);
      stated.insert(size->symbols()[0]);
    }
  for (const Bound &bound : bounds) {
    std::optional<Size> size = sizeOf(bound);
    if (!size || size->symbols().size() < 2)
      continue;
    for (bool isStated : {false, true})
      for (StringRef name : size->symbols()) {
        int64_t allowed = std::clamp(valueOf(*size), bound.min, bound.max);
        if (stated.contains(name) == isStated)
          aim(*size, name,
              isStated ? allowed : bound.typical.value_or(allowed));
      }
  }
  return typicals;
}

SmallVector<SymbolAttr> SizeSolver::getSymbols(mlir::MLIRContext *context,
                                               ArrayRef<Bound> bounds) const {
  StringMap<int64_t> typicals = chooseTypicals(bounds);
  return map_to_vector(symbols, [&](const Symbol &symbol) {
    Size self = Size::symbol(symbol.name);
    Size dimension = symbol.origin == Origin::Dimension
                         ? definitions.at(symbol.source)
                         : self;
    int64_t scale = slopeOf(dimension, symbol.name);
    Size offset = dimension - self * scale;
    auto [low, high] = ranges.rangeOf(self);
    return SymbolAttr::get(
        context, symbol.name, low, typicals[symbol.name], high, symbol.argument,
        symbol.dimension, scale,
        offset == 0 ? nullptr : SizeAttr::get(context, offset), symbol.origin,
        symbol.origin == Origin::Program
            ? SizeAttr::get(context, symbol.limit.value_or(high))
            : nullptr);
  });
}

std::vector<Requirement> SizeSolver::getLimits() const {
  std::vector<Requirement> limits;
  for (const Symbol &symbol : symbols)
    if (symbol.limit)
      limits.push_back({Requirement::Kind::NonNegative,
                        *symbol.limit - Size::symbol(symbol.name),
                        "it is more than " + symbol.limit->str() + " = {0}",
                        {*symbol.limit}});
  return limits;
}

} // namespace plait::stablehlo
