#include "Driver/Verify/Judge.h"

#include "mlir/IR/TypeUtilities.h"

#include <cmath>
#include <random>

using namespace mlir;

namespace plait::verify {
namespace {

/// Each fresh draw may be the one that tips a tie.
constexpr int kDisturbedRuns = 12;
/// In f64 a fault is as large as before, and rounding far less than this part.
constexpr double kShrinkage = 32;

/// A number that differs by more than rounding has explained so far.
struct Suspect {
  size_t result, number;
  double excess;
};

/// An f64 that was computed by way of narrower floats is no better than f32.
int precisionLimitOf(Operation *source) {
  WalkResult narrow = source->walk([](Operation *op) {
    for (Type type : op->getResultTypes())
      if (auto real = dyn_cast<FloatType>(getElementTypeOrSelf(type));
          real && !real.isF64())
        return WalkResult::interrupt();
    return WalkResult::advance();
  });
  return narrow.wasInterrupted() ? std::numeric_limits<float>::digits
                                 : std::numeric_limits<double>::digits;
}

double medianMagnitude(const Array &array) {
  std::vector<double> magnitudes;
  for (size_t number : llvm::seq(array.numbers()))
    if (double value = array.get(number); std::isfinite(value))
      magnitudes.push_back(std::abs(value));
  if (magnitudes.empty())
    return 0;
  auto middle = magnitudes.begin() + (std::ssize(magnitudes) - 1) / 2;
  std::ranges::nth_element(magnitudes, middle);
  return *middle;
}

/// Lets the last quarter of a float's bits differ. Returns whether any does.
bool findSuspects(size_t result, const Array &got, const Array &expected,
                  int precisionLimit, std::vector<Suspect> &suspects) {
  if (got.bytes() == expected.bytes())
    return false;
  int precision = std::min(got.precision(), precisionLimit);
  double steps = precision ? std::ldexp(1, precision / 4) : 0;
  double epsilon = std::ldexp(1, 1 - precision);
  double least = std::max(epsilon * medianMagnitude(expected), got.smallest());
  bool differs = false;
  for (size_t number : llvm::seq(got.numbers())) {
    double distance = got.distance(number, expected);
    differs |= distance > 0;
    if (distance > 0 && std::isfinite(distance))
      distance -=
          steps * std::max(epsilon * std::abs(expected.get(number)), least);
    if (distance > 0)
      suspects.push_back({result, number, distance});
  }
  return differs;
}

/// Changes the last bits of floats. Small whole numbers are taken to be exact.
Arrays disturb(ArrayRef<Array> arguments, int precisionLimit,
               std::mt19937 &random) {
  constexpr double kMaxExact = 1024;
  Arrays copies = arguments;
  for (Array &array : copies) {
    int precision = std::min(array.precision(), precisionLimit);
    int bits = precision / 3 - 2;
    if (bits < 0)
      continue;
    double most = std::ldexp(1, bits + 1 - precision);
    std::uniform_real_distribution<double> factor(1 - most, 1 + most);
    for (size_t number : llvm::seq(array.numbers()))
      if (double x = array.get(number);
          std::isfinite(x) && (x != std::trunc(x) || std::abs(x) > kMaxExact)) {
        array.set(number, x * factor(random));
        // The largest numbers often stand for infinity, but must not become it.
        if (!std::isfinite(array.get(number)))
          array.set(number, x);
      }
  }
  return copies;
}

} // namespace

FailureOr<Finding> judge(ArrayRef<Array> results, ArrayRef<Array> arguments,
                         const Reference &reference) {
  FailureOr<Arrays> expected = reference.asWritten(arguments);
  if (failed(expected))
    return failure();
  int limit = precisionLimitOf(reference.source);
  std::vector<Suspect> suspects;
  bool differs = false;
  for (auto [result, got] : llvm::enumerate(results))
    differs |= findSuspects(result, got, (*expected)[result], limit, suspects);
  if (suspects.empty())
    return Finding{differs ? Finding::Kind::Rounding : Finding::Kind::Nothing};

  auto excuse = [&](ArrayRef<Array> other) {
    std::erase_if(suspects, [&](const Suspect &suspect) {
      return suspect.excess <=
             2 * other[suspect.result].distance(suspect.number,
                                                (*expected)[suspect.result]);
    });
  };
  FailureOr<Arrays> exact = reference.inF64(arguments);
  if (failed(exact))
    return failure();
  excuse(*exact);
  if (!suspects.empty() && reference.optimizedInF64) {
    FailureOr<Arrays> wide = reference.optimizedInF64(arguments);
    if (failed(wide))
      return failure();
    std::erase_if(suspects, [&](const Suspect &suspect) {
      auto [result, number, excess] = suspect;
      return kShrinkage * (*wide)[result].distance(number, (*exact)[result]) <
             results[result].distance(number, (*expected)[result]);
    });
  }
  std::mt19937 random;
  for (int run = 0; run < kDisturbedRuns && !suspects.empty(); ++run) {
    FailureOr<Arrays> moved =
        reference.asWritten(disturb(arguments, limit, random));
    if (failed(moved))
      return failure();
    excuse(*moved);
  }
  if (suspects.empty())
    return Finding{Finding::Kind::Rounding};

  auto [result, number, excess] = suspects.front();
  const Array &got = results[result];
  std::string inF64 = (*exact)[result].describeValue(number);
  return Finding{
      Finding::Kind::Fault,
      llvm::formatv("result {0} at {1} is {2}, but {3} unoptimized{4}; {5} of "
                    "its {6} numbers are wrong",
                    result, got.describeIndex(number),
                    got.describeValue(number),
                    (*expected)[result].describeValue(number),
                    got.precision() ? " and " + inF64 + " by way of f64" : "",
                    std::ranges::count(suspects, result, &Suspect::result),
                    got.numbers())};
}

double largestDistance(ArrayRef<Array> a, ArrayRef<Array> b) {
  double largest = 0;
  for (auto [x, y] : llvm::zip(a, b))
    for (size_t number : llvm::seq(x.numbers()))
      largest = std::max(largest, x.distance(number, y));
  return largest;
}

} // namespace plait::verify
