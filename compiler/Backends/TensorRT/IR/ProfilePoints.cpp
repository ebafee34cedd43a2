#include "Backends/TensorRT/IR/ProfilePoints.h"

using namespace mlir;

namespace plait::tensorrt {

std::optional<StringRef> findUnbounded(const Size &size, const Ranges &ranges) {
  for (StringRef name : size.symbols())
    if (ranges.rangeOf(Size::symbol(name)).max == Interval::kInfinity)
      return name;
  return std::nullopt;
}

Points valuesAtPoints(const Size &size, const Ranges &ranges) {
  auto at = [&](int64_t Interval::*end) {
    return size
        .substitute([&](StringRef name) -> Size {
          return ranges.rangeOf(Size::symbol(name)).*end;
        })
        .constantTerm();
  };
  return {at(&Interval::min), ranges.typicalOf(size), at(&Interval::max)};
}

bool growsWithSymbols(const Size &size, const Ranges &ranges) {
  auto isNonNegative = [&](const Size &x) {
    return ranges.rangeOf(x).min >= 0;
  };
  auto grows = [&](const Size::Factor &atom) {
    if (atom->kind == Atom::Kind::Symbol)
      return true;
    return growsWithSymbols(atom->lhs, ranges) &&
           (atom->kind == Atom::Kind::FloorDiv
                ? atom->rhs.constant().value_or(0) > 0
                : growsWithSymbols(atom->rhs, ranges));
  };
  return llvm::all_of(size.terms(), [&](const Size::Term &term) {
    return term.coefficient > 0 && llvm::all_of(term.factors, grows) &&
           (term.factors.size() == 1 ||
            llvm::all_of(term.factors, [&](const Size::Factor &atom) {
              return isNonNegative(Size(Size::Term{1, {atom}}));
            }));
  });
}

ProfileAttr profileOf(MLIRContext *context, ArrayRef<Size> sizes,
                      const Ranges &ranges) {
  SmallVector<int64_t> least, typical, most;
  for (const Size &size : sizes) {
    Points points = valuesAtPoints(size, ranges);
    least.push_back(points.least());
    typical.push_back(points.typical);
    most.push_back(points.most());
  }
  auto list = [&](ArrayRef<int64_t> x) {
    return DenseI64ArrayAttr::get(context, x);
  };
  return ProfileAttr::get(context, list(least), list(typical), list(most), "");
}

} // namespace plait::tensorrt
