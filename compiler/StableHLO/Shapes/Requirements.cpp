#include "StableHLO/Shapes/Requirements.h"

#include "mlir/IR/Diagnostics.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"

using namespace mlir;

namespace plait::stablehlo {

static std::string describe(Operation *op) {
  std::string text = op->getName().getStringRef().str();
  if (auto source = op->getLoc()->findInstanceOf<FileLineColRange>())
    text += llvm::formatv(" at {0}:{1}",
                          llvm::sys::path::filename(source.getFilename()),
                          source.getStartLine());
  return text;
}

static std::string describe(const Size &size, StringRef slot) {
  return size.constant() ? size.str() : size.str() + " = " + slot.str();
}

void Requirements::add(Operation *origin, Requirement requirement) {
  if (llvm::all_of(requirement.asInequalities(), [&](const Size &size) {
        return ranges.provesAtMost(0, size);
      }))
    return;
  requirements.push_back(std::move(requirement));
  origins.push_back(origin);
}

void Requirements::atMost(Operation *origin, const Size &a, const Size &b,
                          const Twine &what) {
  if (ranges.provesAtMost(a, b))
    return;
  std::string message =
      llvm::formatv("{0} needs {1}, but {2} is more than {3}", describe(origin),
                    what.str(), describe(a, "{0}"), describe(b, "{1}"));
  add(origin, {Requirement::Kind::NonNegative, b - a, message, {a, b}});
}

void Requirements::nonNegative(Operation *origin, ArrayRef<Size> sizes) {
  for (const Size &size : sizes)
    atMost(origin, 0, size, "sizes that are not negative");
}

void Requirements::equal(Operation *origin, const Size &a, const Size &b,
                         const Twine &what, Requirement::Kind kind) {
  if (a == b)
    return;
  std::string message =
      llvm::formatv("{0} needs {1}, but {2} differs from {3}", describe(origin),
                    what.str(), describe(a, "{0}"), describe(b, "{1}"));
  add(origin, {kind, a - b, message, {a, b}});
}

void Requirements::unify(Operation *origin, ArrayRef<Size *> sizes,
                         const Twine &what) {
  const auto *constant =
      llvm::find_if(sizes, [](const Size *size) { return size->constant(); });
  const Size &chosen = constant == sizes.end() ? *sizes.front() : **constant;
  for (Size *size : sizes)
    if (*size != chosen) {
      equal(origin, chosen, *size, what);
      *size = chosen;
    }
}

bool Requirements::implyEqual(const Size &a, const Size &b) const {
  auto implyNonNegative = [&](const Size &size) {
    return ranges.provesAtMost(0, size) ||
           llvm::any_of(requirements, [&](const Requirement &requirement) {
             return llvm::is_contained(requirement.asInequalities(), size);
           });
  };
  return a == b || (implyNonNegative(a - b) && implyNonNegative(b - a));
}

/// Why the requirement fails, with the smallest sizes as an example.
static std::string explain(const Requirement &requirement,
                           const Ranges &ranges) {
  std::string text = requirement.message;
  for (auto [i, value] : llvm::enumerate(requirement.values)) {
    std::string slot = llvm::formatv("{{{0}}", i);
    for (size_t at = 0; (at = text.find(slot, at)) != std::string::npos;)
      text.replace(at, slot.size(), std::to_string(ranges.typicalOf(value)));
  }

  SmallVector<std::string> allowed;
  for (StringRef name : requirement.size.symbols()) {
    auto [low, high] = ranges.rangeOf(Size::symbol(name));
    allowed.push_back(
        high == Interval::kInfinity
            ? llvm::formatv("{0} >= {1}", name, low).str()
            : llvm::formatv("{0} in {1}..{2}", name, low, high).str());
  }
  if (allowed.empty())
    return text;
  return "the program accepts no " + llvm::join(allowed, " and ") + ": " + text;
}

LogicalResult Requirements::checkPossible() const {
  for (auto [requirement, origin] : llvm::zip(requirements, origins)) {
    if (requirement.size.overflowed())
      return emitError(origin->getLoc())
             << "a size of " << origin->getName() << " overflows 64 bits";
    for (const Size &size : requirement.asInequalities())
      if (ranges.provesAtMost(size, -1))
        return emitError(origin->getLoc(), explain(requirement, ranges));
  }
  return success();
}

std::vector<Requirement> Requirements::getInequalities() const {
  std::vector<Requirement> kept;
  for (const Requirement &requirement : requirements)
    for (const Size &size : requirement.asInequalities()) {
      auto implies = [&](const Requirement &earlier) {
        return ranges.provesAtMost(earlier.size, size);
      };
      if (!ranges.provesAtMost(0, size) && llvm::none_of(kept, implies))
        kept.push_back({Requirement::Kind::NonNegative, size,
                        requirement.message, requirement.values});
    }
  return kept;
}

} // namespace plait::stablehlo
