#include "Backends/CPU/Schedules/ComputedPanels.h"

#include "Executor/Native/Processor.h"

using namespace mlir;
using namespace plait::kernels;

namespace plait::cpu {

/// These many steps along the depth are one stretch of code. They share the
/// loads of a transposed matrix, a word of 4-bit weights, and a group's scale.
constexpr int64_t kUnrolled = 8;

ComputedPanels::ComputedPanels(Elements &elements, const Product &product,
                               ArrayRef<Size> batch, const Size &group)
    : elements(elements), nest(elements.nest()), b(nest.builder()),
      product(product), batch(batch), group(group) {}

Index ComputedPanels::indexOf(const Size &panel, const Size &k,
                              const Size &column) const {
  Index index = batch;
  index.append({panel, k, column});
  return index;
}

/// Gives `body` the numbers of `count` panels, of which those past the end
/// repeat the last. The one with padding gets code of its own, so that no other
/// has to test for it.
void ComputedPanels::withPanels(const Size &first, int64_t count,
                                function_ref<void(ArrayRef<Size>)> body) {
  auto from = [&](const Size &panel) {
    body(llvm::map_to_vector(llvm::seq(count), [&](int64_t next) {
      return nest.ranges().min(panel + next, product.panels - 1);
    }));
  };
  Size whole = floorDiv(product.columns, count * product.panelColumns);
  if (whole != 0)
    nest.whenNonNegative(whole * count - 1 - first, [&] {
      from(count * nest.bind(nest.valueOf(floorDiv(first, count)), whole));
    });
  if (whole * count != product.panels)
    nest.whenNonNegative({first - whole * count, product.panels - 1 - first},
                         [&] { from(whole * count); });
}

/// `span` starts at a multiple of `kUnrolled`, and ends at one or at the depth.
Values ComputedPanels::forEachK(const Span &span, Values carried, Step body) {
  Size depth = product.op.getDepth(), whole = floorDiv(depth, kUnrolled);
  if (whole != 0)
    carried = nest.loop(
        whole, {floorDiv(span.begin, kUnrolled), floorDiv(span.end, kUnrolled)},
        carried, [&](const Size &stretch, const Values &outer) {
          return LoopNest::unroll(
              kUnrolled, outer, [&](const Size &step, const Values &inner) {
                return body(stretch * kUnrolled + step, step == 0, inner);
              });
        });
  if (whole * kUnrolled == depth)
    return carried;
  return nest.loop(depth, {whole * kUnrolled, span.end}, carried,
                   [&](const Size &k, const Values &inner) {
                     return body(k, false, inner);
                   });
}

/// The largest argument from which `root` is made element for element, and the
/// index in it.
static std::pair<BlockArgument, Index>
largestSource(Value root, const Index &rootIndex, const Ranges &ranges) {
  llvm::MapVector<Value, Index> reached;
  reached[root] = rootIndex;
  std::pair<BlockArgument, Index> largest;
  auto bytes = [&](Value source) {
    return source ? ranges.typicalOf(bytesOf(source.getType())) : -1;
  };
  for (size_t next = 0; next < reached.size(); ++next) {
    auto [value, index] = reached.begin()[next];
    Operation *op = value.getDefiningOp();
    if (!op) {
      if (bytes(value) > bytes(largest.first))
        largest = {cast<BlockArgument>(value), index};
    } else if (isElementwise(op) || isRearrangement(op) ||
               isa<stablehlo::PadOp>(op)) {
      for (OpOperand &use : op->getOpOperands())
        reached.try_emplace(use.get(), operandIndex(use, index, {}, ranges));
    }
  }
  return largest;
}

/// Fetches what the unrolled steps from `k` on will need a slice later.
void ComputedPanels::prefetch(const Size &panel, const Size &k) {
  Size depth = product.taps * product.op.getDepth();
  Size wraps = nest.abbreviate(min(floorDiv(k + kSlice, depth), 1));
  Size laterPanel = nest.bind(
      nest.valueOf(panel + wraps * Tiles::kPanelsPerGroup), product.panels);
  Size stretch =
      nest.bind(nest.valueOf(floorDiv(k + kSlice - wraps * depth, kUnrolled)),
                ceilDiv(depth, kUnrolled));
  std::optional<Size> fetched;
  for (int64_t step : llvm::seq(kUnrolled)) {
    auto [source, index] = largestSource(
        product.op.getPacked(),
        indexOf(laterPanel, stretch * kUnrolled + step, 0), nest.ranges());
    if (!source)
      return;
    Size offset = linearize(index, shapeOf(source));
    int64_t line = kPanelBytes / bytesPerElement(getElementTypeOrSelf(source));
    if (fetched && nest.ranges().provesAtMost(offset - *fetched, line - 1))
      continue;
    fetched = offset;
    kernels::prefetch(nest, elements.bufferOf(source), offset);
  }
}

Buffer ComputedPanels::makePiece(const Size &tap, const Size &slice) {
  int64_t width = product.panelColumns;
  Buffer piece = allocateOnStack(b, product.factor,
                                 Tiles::kPanelsPerGroup * kSlice * width);
  Size depth = product.op.getDepth(), firstK = slice * kSlice;
  Span span = {firstK, nest.ranges().min(firstK + kSlice, depth)};
  auto makePanel = [&](const Size &number, const Size &panel) {
    nest.forEachVector(width, width, [&](const Size &lane) {
      forEachK(span, {}, [&](const Size &k, bool isFirst, const Values &) {
        if (isFirst)
          prefetch(panel, tap * depth + k);
        store(nest, piece, (number * kSlice + k - firstK) * width + lane,
              elements.at(product.op.getPacked(),
                          indexOf(panel, tap * depth + k, lane)));
        return Values();
      });
    });
  };
  Size firstPanel = group * Tiles::kPanelsPerGroup;
  nest.forEach(Tiles::kPanelsPerGroup,
               {0, nest.ranges().min(product.panels - firstPanel,
                                     Tiles::kPanelsPerGroup)},
               [&](const Size &number) {
                 withPanels(firstPanel + number, 1, [&](ArrayRef<Size> panels) {
                   makePanel(number, panels[0]);
                 });
               });
  return piece;
}

bool ComputedPanels::staysInRegisters(const Product &product) {
  std::optional<int64_t> rows = product.rows.constant();
  return product.op.getPacked().getDefiningOp() && rows &&
         *rows <= Tiles::kMaxRows && product.taps == 1 &&
         isa<FloatType>(product.factor);
}

void ComputedPanels::multiply(const RowBlock &block, const Buffer &sums) {
  int64_t width = product.panelColumns, rows = product.rows.constantTerm();
  int64_t count =
      Tiles::panelsAtOnce(executor::Processor::of(product.op), rows);
  auto rowStarts = llvm::map_to_vector(llvm::seq(rows), [&](int64_t row) {
    Index index = delinearize(row, product.rowShape, nest.ranges());
    return advance(nest, block.lhs, product.offsetOfRow(index));
  });
  auto multiplyPanels = [&](const Size &number, ArrayRef<Size> panels,
                            const Size &lane) {
    auto step = [&](const Size &k, bool isFirst, Values next) {
      Value *sum = next.begin();
      for (const Size &panel : panels) {
        if (isFirst)
          prefetch(panel, k);
        Number right(b, nest.splat(elements.at(product.op.getPacked(),
                                               indexOf(panel, k, lane))));
        for (const Buffer &start : rowStarts) {
          *sum = multiplyAdd({b, nest.splat(load(nest, start, k))}, right,
                             {b, *sum});
          ++sum;
        }
      }
      return next;
    };
    Value zero = Number::zero(b, product.element);
    Values tile = forEachK({0, product.op.getDepth()},
                           Values(count * rows, nest.splat(zero)), step);
    for (int64_t place : llvm::seq(count * rows))
      store(nest, sums,
            place % rows * product.groupColumns +
                (number * count + place / rows) * width + lane,
            tile[place]);
  };
  nest.forEach(Tiles::kPanelsPerGroup / count, [&](const Size &number) {
    withPanels(group * Tiles::kPanelsPerGroup + number * count, count,
               [&](ArrayRef<Size> panels) {
                 nest.forEachVector(width, width, [&](const Size &lane) {
                   multiplyPanels(number, panels, lane);
                 });
               });
  });
}

} // namespace plait::cpu
