// A signal is a real tensor [outer, length, inner, 2], whose last dimension
// holds the two parts of a complex number. Its stages are Stockham's, which
// leave the result in order. Each is one small matrix product and one
// multiplication, so that a transform takes few ops, whatever its length.

#include "StableHLO/Builders/Expansion.h"
#include "StableHLO/Builders/Rewriting.h"
#include "StableHLO/Expand/FourierTables.h"
#include "StableHLO/Expand/Passes.h"

using namespace mlir;

namespace plait::stablehlo {

#define GEN_PASS_DEF_EXPANDFFTPASS
#include "StableHLO/Expand/Passes.h.inc"

namespace {

/// The compiler holds tables of this many numbers, at 32 bytes each.
constexpr int64_t kMaxLength = int64_t{1} << 26;
/// Many short real signals, as in a spectrogram, take less time as one product.
constexpr int64_t kMaxFrame = 512, kMinFrames = 32;

enum class Direction : bool { Forward, Inverse };

Direction opposite(Direction direction) {
  return direction == Direction::Forward ? Direction::Inverse
                                         : Direction::Forward;
}

/// The tables are those of the forward transform.
Precise facing(Direction direction, const Precise &number) {
  return direction == Direction::Forward ? number : std::conj(number);
}

/// A constant with the elements of `like`, given in row-major order.
Tensor table(Tensor like, ArrayRef<int64_t> shape, ArrayRef<double> numbers) {
  auto type = RankedTensorType::get(shape, like.element());
  auto value =
      like.element().isF64()
          ? DenseElementsAttr::get(type, numbers)
          : DenseElementsAttr::get(
                type, ArrayRef<float>(llvm::to_vector_of<float>(numbers)));
  return {like.builder(), ConstantOp::create(like.builder(), value)};
}

/// Multiplies by complex factors that vary along `dimensions`, and are numbered
/// in row-major order.
Tensor multiply(Tensor x, ArrayRef<int64_t> dimensions,
                function_ref<Precise(int64_t)> factorAt) {
  Shape shape = x.shape();
  int64_t last = std::ssize(shape) - 1;
  auto extents = llvm::map_to_vector(
      dimensions, [&](int64_t d) { return shape[d].constantTerm(); });
  std::vector<double> reals, imaginaries;
  for (int64_t number : llvm::seq(ShapedType::getNumElements(extents))) {
    auto factor = std::complex<double>(factorAt(number));
    reals.push_back(factor.real());
    imaginaries.push_back(factor.imag());
  }
  auto repeated = [&](ArrayRef<double> numbers) {
    return table(x, extents, numbers).broadcast(shape, dimensions);
  };
  Tensor swapped(x.builder(), ReverseOp::create(x.builder(), Value(x).getType(),
                                                x, ArrayRef(last)));
  Tensor signs = table(x, {2}, {-1, 1}).broadcast(shape, last);
  return x * repeated(reals) + swapped * signs * repeated(imaginaries);
}

/// Transforms dimension 1 of [outer, radix, rest, inner, 2] by the definition,
/// which gives [outer, rest, inner, radix, 2].
Tensor applyMatrix(Tensor x, int64_t radix, Direction direction) {
  std::vector<double> numbers;
  for (int64_t from : llvm::seq(radix))
    for (Precise part : {Precise(1, 0), Precise(0, 1)})
      for (int64_t to : llvm::seq(radix)) {
        auto weight = std::complex<double>(
            part * facing(direction, rootOfUnity(from * to, radix)));
        numbers.insert(numbers.end(), {weight.real(), weight.imag()});
      }
  ImplicitLocOpBuilder &b = x.builder();
  Shape shape = x.shape();
  auto roles =
      DotDimensionNumbersAttr::get(b.getContext(), {}, {}, {1, 4}, {0, 1});
  Type type =
      getTensorType({shape[0], shape[2], shape[3], radix, 2}, x.element());
  return {b, DotGeneralOp::create(b, type, x,
                                  table(x, {radix, 2, radix, 2}, numbers),
                                  roles, /*precision_config=*/nullptr,
                                  /*algorithm=*/nullptr)};
}

/// Each stage moves a factor of the length to the front of `inner`.
Tensor transformInStages(Tensor x, ArrayRef<int64_t> radices,
                         Direction direction) {
  Shape shape = x.shape();
  Size inner = shape[2];
  int64_t length = shape[1].constantTerm();
  for (int64_t radix : radices) {
    int64_t rest = length / radix;
    x = applyMatrix(x.reshape({shape[0], radix, rest, inner, 2}), radix,
                    direction);
    if (rest > 1)
      x = multiply(x, {1, 3}, [&](int64_t number) {
        return facing(direction,
                      rootOfUnity(number / radix * (number % radix), length));
      });
    x = x.transpose({0, 1, 3, 2, 4});
    length = rest;
    inner *= radix;
  }
  return x.reshape(shape);
}

Tensor padWithZeros(Tensor x, int64_t dimension, int64_t length) {
  ImplicitLocOpBuilder &b = x.builder();
  Padding padding(x.shape().size());
  padding.high[dimension] = length - x.shape()[dimension];
  return {b, createZeroPad(b, b.getLoc(), x, padding, Ranges())};
}

/// Without scaling.
Tensor transform(Tensor x, Direction direction) {
  int64_t length = x.shape()[1].constantTerm();
  if (auto radices = chooseRadices(length))
    return transformInStages(x, *radices, direction);

  Chirp tables(length);
  auto times = [&](Tensor signal, ArrayRef<Precise> factors) {
    return multiply(signal, {1},
                    [&](int64_t k) { return facing(direction, factors[k]); });
  };
  x = padWithZeros(times(x, tables.chirp), 1, std::ssize(tables.spectrum));
  x = transform(times(transform(x, direction), tables.spectrum),
                opposite(direction));
  return times(x.slice(1, 0, length), tables.chirp);
}

/// Of a tensor [..., 2].
Tensor transformAlong(Tensor x, int64_t dimension, Direction direction) {
  Shape shape = x.shape();
  ArrayRef<Size> sizes = ArrayRef(shape).drop_back();
  Shape signal = {product(sizes.take_front(dimension)), sizes[dimension],
                  product(sizes.drop_front(dimension + 1)), 2};
  return transform(x.reshape(signal), direction).reshape(shape);
}

/// A spectrum whose inverse has the real signal as its real part. Each
/// frequency also stands in for its mirror image, unless it is its own.
Tensor completeSpectrum(Tensor x, int64_t length) {
  int64_t last = std::ssize(x.shape()) - 2, given = length / 2 + 1;
  std::vector<double> weights;
  for (int64_t k : llvm::seq(given)) {
    bool isOwnImage = 2 * k % length == 0;
    weights.insert(weights.end(), {isOwnImage ? 1. : 2., isOwnImage ? 0. : 2.});
  }
  Tensor repeated =
      table(x, {given, 2}, weights).broadcast(x.shape(), {last, last + 1});
  return padWithZeros(x * repeated, last, length);
}

/// The first half of the spectrum of each row of a real tensor, by the
/// definition: its even part gives the real numbers, and its odd part the rest.
Tensor transformAtOnce(Tensor x) {
  ImplicitLocOpBuilder &b = x.builder();
  Shape shape = x.shape();
  int64_t length = shape.pop_back_val().constantTerm();
  int64_t kept = length / 2 + 1, pairs = length - kept;
  x = x.reshape({1, product(shape), length});
  Tensor late = x.slice(2, kept, pairs), early = x.slice(2, 0, kept);
  Padding padding(3);
  padding.low[2] = 1;
  padding.high[2] = kept - 1 - pairs;
  Value reversed =
      ReverseOp::create(b, Value(late).getType(), late, ArrayRef<int64_t>{2});
  Tensor mirrored(b, createZeroPad(b, b.getLoc(), reversed, padding, Ranges()));
  Tensor parts = Tensor::concatenate({early + mirrored, early - mirrored}, 0);

  auto roots = llvm::map_to_vector(llvm::seq(length), [&](int64_t k) {
    return std::complex<double>(rootOfUnity(k, length));
  });
  std::vector<double> numbers;
  for (bool isReal : {true, false})
    for (int64_t place : llvm::seq(kept * kept)) {
      std::complex<double> root = roots[place / kept * (place % kept) % length];
      numbers.push_back(isReal ? root.real() : root.imag());
    }
  Tensor planes(
      b,
      DotGeneralOp::create(
          b, Value(parts).getType(), parts, table(x, {2, kept, kept}, numbers),
          DotDimensionNumbersAttr::get(b.getContext(), {0}, {0}, {2}, {1}),
          /*precision_config=*/nullptr, /*algorithm=*/nullptr));
  shape.append({kept, 2});
  return planes.transpose({1, 2, 0}).reshape(shape);
}

Tensor toParts(Tensor x) {
  ImplicitLocOpBuilder &b = x.builder();
  Shape column = x.shape();
  int64_t rank = std::ssize(column);
  column.push_back(1);
  auto complex = dyn_cast<ComplexType>(x.element());
  if (!complex)
    return padWithZeros(x.reshape(column), rank, 2);
  Type type = getTensorType(x.shape(), complex.getElementType());
  return Tensor::concatenate(
      {Tensor(b, RealOp::create(b, type, x)).reshape(column),
       Tensor(b, ImagOp::create(b, type, x)).reshape(column)},
      rank);
}

/// For a real type, only the real part.
Tensor fromParts(Tensor x, ShapedType type) {
  auto part = [&](int64_t number) {
    return x.slice(type.getRank(), number, 1).reshape(shapeOf(type));
  };
  Tensor real = part(0);
  if (!isa<ComplexType>(type.getElementType()))
    return real;
  return {x.builder(), ComplexOp::create(x.builder(), type, real, part(1))};
}

/// Of a tensor [..., 2], along the dimensions from `first` up to `end`.
Tensor transformAlong(Tensor x, int64_t first, int64_t end,
                      Direction direction) {
  for (int64_t dimension : llvm::seq(first, end))
    x = transformAlong(x, dimension, direction);
  return x;
}

/// The first half of the spectrum along the last dimension of a real tensor.
Tensor halfSpectrum(Tensor x, const Ranges &ranges) {
  Shape shape = x.shape();
  int64_t last = std::ssize(shape) - 1, length = shape[last].constantTerm();
  if (length <= kMaxFrame &&
      ranges.typicalOf(product(shape)) >= kMinFrames * length)
    return transformAtOnce(x);
  return transformAlong(toParts(x), last, Direction::Forward)
      .slice(last, 0, length / 2 + 1);
}

/// Gives nothing after an error.
Tensors expand(ImplicitLocOpBuilder &b, FftOp op) {
  FftType kind = op.getFftType();
  Shape shape =
      shapeOf(kind == FftType::IRFFT ? op.getResult() : op.getOperand());
  if (product(shape) == 0)
    return {Tensor::splat(b, shapeOf(op), op.getType().getElementType(), 0)};
  int64_t first = std::ssize(shape) - std::ssize(op.getFftLength());
  int64_t last = std::ssize(shape) - 1;
  ArrayRef<Size> lengths = ArrayRef(shape).drop_front(first);
  for (const Size &length : lengths)
    if (length.constantTerm() > kMaxLength) {
      emitError(op.getLoc())
          << "stablehlo.fft has the length " << length.constantTerm()
          << "; the limit for one dimension is " << kMaxLength;
      return {};
    }

  bool isInverse = kind == FftType::IFFT || kind == FftType::IRFFT;
  Direction direction = isInverse ? Direction::Inverse : Direction::Forward;
  Tensor x(b, op.getOperand());
  if (kind == FftType::IRFFT) {
    x = transformAlong(toParts(x), first, last, direction);
    x = completeSpectrum(x, lengths.back().constantTerm());
    x = transformAlong(x, last, direction);
  } else {
    x = kind == FftType::RFFT ? halfSpectrum(x, rangesOf(op))
                              : transformAlong(toParts(x), last, direction);
    x = transformAlong(x, first, last, direction);
  }
  if (isInverse)
    x = x / static_cast<double>(product(lengths).constantTerm());
  return {fromParts(x, op.getType())};
}

struct ExpandFftPass : impl::ExpandFftPassBase<ExpandFftPass> {
  void runOnOperation() override {
    expandEach<FftOp>(getOperation(), [&](ImplicitLocOpBuilder &b, FftOp op) {
      Tensors result = expand(b, op);
      if (result.empty())
        signalPassFailure();
      return result;
    });
  }
};

} // namespace
} // namespace plait::stablehlo
