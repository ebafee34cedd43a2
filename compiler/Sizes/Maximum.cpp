// Branch and bound: the box of sizes with the highest estimate is halved, until
// one of its own points reaches that estimate.

#include "Sizes/Maximum.h"

#include <map>
#include <numeric>

using namespace llvm;

namespace plait {
namespace {

constexpr int kMaxSplits = 4000;

using Box = SmallVector<Interval>;

class Search {
public:
  Search(const Size &size, ArrayRef<SymbolAttr> symbols,
         ArrayRef<ConstraintAttr> constraints)
      : size(size), symbols(symbols), constraints(constraints) {
    // A call that never binds a local symbol need not meet its constraints.
    for (SymbolAttr symbol : symbols)
      if (symbol.isLocal())
        erase_if(this->constraints, [&](ConstraintAttr constraint) {
          return constraint.getNonNegative().uses(symbol.getName());
        });
  }

  Maximum run();

private:
  Ranges rangesIn(const Box &box) const;
  bool mayAccept(const Ranges &ranges) const {
    return all_of(constraints, [&](ConstraintAttr constraint) {
      return ranges.rangeOf(constraint.getNonNegative()).max >= 0;
    });
  }
  std::optional<size_t> widestSide(const Box &box) const;
  void add(const Box &box);

  const Size &size;
  ArrayRef<SymbolAttr> symbols;
  SmallVector<ConstraintAttr> constraints;
  /// Among equal estimates the newest comes last, so the search goes deep.
  std::multimap<int64_t, Box> boxes;
};

/// The typical values are the box's far corner.
Ranges Search::rangesIn(const Box &box) const {
  Ranges ranges;
  for (auto [symbol, side] : zip(symbols, box))
    ranges.addSymbol(symbol.getName(), side,
                     side.max == Interval::kInfinity ? symbol.getTypical()
                                                     : side.max);
  return ranges;
}

/// By ratio, since sizes are multiplied.
std::optional<size_t> Search::widestSide(const Box &box) const {
  std::optional<size_t> widest;
  double most = 0;
  for (auto [number, side] : enumerate(box)) {
    if (side.max == Interval::kInfinity || symbols[number].isLocal())
      continue;
    double low = static_cast<double>(side.min);
    double ratio = (static_cast<double>(side.max) - low) / (std::abs(low) + 1);
    if (ratio > most)
      std::tie(widest, most) = std::pair(number, ratio);
  }
  return widest;
}

void Search::add(const Box &box) {
  if (Ranges ranges = rangesIn(box); mayAccept(ranges))
    boxes.emplace(ranges.rangeOf(size).max, box);
}

Maximum Search::run() {
  Box whole = map_to_vector(symbols, [](SymbolAttr symbol) {
    return Interval{symbol.getMin(), symbol.getMax()};
  });
  add(whole);
  for (int splits = 0; !boxes.empty(); ++splits) {
    auto best = boxes.extract(std::prev(boxes.end()));
    Box &box = best.mapped();
    Box corner = box;
    for (auto [symbol, side] : zip(symbols, corner))
      if (!symbol.isLocal() && side.max != Interval::kInfinity)
        side.min = side.max;
    Ranges point = rangesIn(corner);
    std::optional<size_t> widest = widestSide(box);
    if (!widest || splits == kMaxSplits ||
        (mayAccept(point) && point.rangeOf(size).max == best.key()))
      return {best.key(), point};

    auto [low, high] = box[*widest];
    int64_t middle = std::midpoint(low, high);
    box[*widest] = {low, middle};
    add(box);
    box[*widest] = {middle + 1, high};
    add(box);
  }
  return {0, rangesIn(whole)};
}

} // namespace

Maximum maximumOf(const Size &size, ArrayRef<SymbolAttr> symbols,
                  ArrayRef<ConstraintAttr> constraints) {
  return Search(size, symbols, constraints).run();
}

} // namespace plait
