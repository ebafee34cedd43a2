#include "StableHLO/Shapes/Bounds.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace plait::stablehlo {

SmallVector<StringRef> Bound::factors() const {
  SmallVector<StringRef> names;
  StringRef(name).split(names, '*');
  for (StringRef &factor : names)
    factor = factor.trim();
  return names;
}

Expected<Bound> parseBound(StringRef text) {
  auto refuse = [&](const Twine &reason) {
    return createStringError("the bound '" + text + "' " + reason);
  };
  auto [name, range] = text.split('=');
  name = name.trim();
  SmallVector<StringRef> parts;
  range.split(parts, "..");
  if (name.empty() || parts.size() < 2 || parts.size() > 3)
    return refuse("is not NAME=MIN..MAX or NAME=MIN..TYPICAL..MAX");

  SmallVector<int64_t> numbers;
  for (StringRef part : parts) {
    int64_t &number = numbers.emplace_back();
    if (part.trim().getAsInteger(10, number) || number < minIntN(kMaxValueBits))
      return refuse("has '" + part +
                    "' where a whole number from -2^61 to 2^63 - 1 belongs");
  }
  Bound bound = {name.str(), numbers.front(), std::nullopt, numbers.back()};
  if (is_contained(bound.factors(), ""))
    return refuse("has a product with a missing name");
  if (bound.factors().size() > 1 && bound.min < 0)
    return refuse("is negative, which a product of sizes cannot be");
  if (bound.min > bound.max)
    return refuse(formatv("is empty: its minimum {0} is above its maximum {1}",
                          bound.min, bound.max));
  if (!is_sorted(numbers))
    return refuse(formatv("has the typical value {0}, outside {1}..{2}",
                          numbers[1], bound.min, bound.max));
  if (numbers.size() == 3)
    bound.typical = numbers[1];
  return bound;
}

Expected<std::vector<Bound>> parseBounds(ArrayRef<std::string> texts) {
  std::vector<Bound> bounds;
  for (StringRef text : texts) {
    Expected<Bound> bound = parseBound(text);
    if (!bound)
      return bound.takeError();
    if (is_contained(map_range(bounds, std::mem_fn(&Bound::name)), bound->name))
      return createStringError("the size '" + bound->name +
                               "' is given two bounds");
    bounds.push_back(std::move(*bound));
  }
  return bounds;
}

} // namespace plait::stablehlo
