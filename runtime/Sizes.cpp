#include "Sizes.h"

#include "Error.h"
#include "HeaderQueries.h"

#include <algorithm>
#include <optional>
#include <span>

namespace plait::runtime {
namespace {

using format::SizeKind;

std::optional<int64_t> floorDivide(int64_t a, int64_t b) {
  if (b == 0)
    return 0;
  if (a == INT64_MIN && b == -1)
    return std::nullopt;
  bool roundedUp = a % b != 0 && (a < 0) != (b < 0);
  return a / b - (roundedUp ? 1 : 0);
}

/// Nothing on overflow.
std::optional<int64_t> evaluate(const format::SizeNode &node,
                                const int64_t *symbols, const int64_t *values) {
  int64_t result = 0;
  switch (node.kind()) {
  case SizeKind::Constant:
    return node.a();
  case SizeKind::Symbol:
    return symbols[node.a()];
  case SizeKind::Add:
    if (__builtin_add_overflow(values[node.a()], values[node.b()], &result))
      return std::nullopt;
    return result;
  case SizeKind::Multiply:
    if (__builtin_mul_overflow(values[node.a()], values[node.b()], &result))
      return std::nullopt;
    return result;
  case SizeKind::FloorDiv:
    return floorDivide(values[node.a()], values[node.b()]);
  case SizeKind::Min:
    return std::min(values[node.a()], values[node.b()]);
  case SizeKind::Max:
    return std::max(values[node.a()], values[node.b()]);
  }
  return std::nullopt;
}

} // namespace

Sizes::Sizes(const format::FunctionT &function)
    : function(function), stages(function.symbols.size() + 1),
      values(function.sizes.size()), symbolValues(function.symbols.size()) {
  std::vector<size_t> needed = symbolsNeeded(function);
  for (uint32_t node = 0; node < needed.size(); ++node)
    stages[needed[node]].push_back(node);
  evaluateStage(0);
}

void Sizes::bind(size_t symbol, int64_t value) {
  symbolValues[symbol] = value;
  evaluateStage(symbol + 1);
}

void Sizes::evaluateStage(size_t stage) {
  for (uint32_t node : stages[stage]) {
    std::optional<int64_t> value =
        evaluate(function.sizes[node], symbols(), values.data());
    if (!value)
      refuse("the sizes of ", function.name, " overflow 64 bits",
             stage == 0 ? "" : " with ", describeSymbols(stage));
    values[node] = *value;
  }
}

std::string Sizes::describeSymbols(size_t count) const {
  size_t index = 0;
  return join(std::span(symbols(), count), [&](int64_t value) {
    return concat(function.symbols[index++]->name, " = ", value);
  });
}

std::vector<size_t> Sizes::symbolsIn(uint32_t root) const {
  std::vector<size_t> found;
  std::vector<bool> used(root + 1);
  used[root] = true;
  for (size_t index = used.size(); index-- > 0;) {
    const format::SizeNode &node = function.sizes[index];
    if (!used[index] || node.kind() == SizeKind::Constant)
      continue;
    if (node.kind() == SizeKind::Symbol)
      found.push_back(node.a());
    else
      used[node.a()] = used[node.b()] = true;
  }
  std::ranges::sort(found);
  found.erase(std::ranges::unique(found).begin(), found.end());
  return found;
}

} // namespace plait::runtime
