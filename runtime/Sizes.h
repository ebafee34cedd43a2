// The values of a function's symbols and size expressions during one call.

#pragma once

#include "format/File.h"

#include <cstdint>
#include <string>
#include <vector>

namespace plait::runtime {

/// Symbols are bound one after the other, and each expression is evaluated as
/// soon as its symbols are known. Only the constructor allocates.
class Sizes {
public:
  explicit Sizes(const format::FunctionT &function);

  /// The earlier symbols must have values. Refuses one that overflows a size.
  void bind(size_t symbol, int64_t value);

  int64_t operator[](uint32_t node) const { return values[node]; }
  const int64_t *symbols() const { return symbolValues.data(); }

  /// The first `count`, such as "batch = 2, length = 7".
  std::string describeSymbols(size_t count) const;
  /// The symbols that an expression uses, in order.
  std::vector<size_t> symbolsIn(uint32_t node) const;

private:
  void evaluateStage(size_t stage);

  const format::FunctionT &function;
  /// Stage n holds the nodes that can be evaluated once n symbols are known.
  std::vector<std::vector<uint32_t>> stages;
  std::vector<int64_t> values;
  std::vector<int64_t> symbolValues;
};

} // namespace plait::runtime
