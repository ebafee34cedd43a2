#include "Kernels/Transforms/Passes.h"

#include "Kernels/Indexing.h"
#include "StableHLO/Builders/Rewriting.h"
#include "Support/Dataflow.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

using namespace mlir;
using namespace plait::stablehlo;

namespace plait::kernels {

#define GEN_PASS_DEF_SLICEPRODUCTSPASS
#include "Kernels/Transforms/Passes.h.inc"

namespace {

/// A stretch of one dimension of a tensor.
struct Part {
  size_t dimension;
  Size start, length;

  bool operator==(const Part &) const = default;
};

class Slicer {
public:
  explicit Slicer(const Ranges &ranges) : ranges(ranges) {}

  void run(Block &block);

private:
  std::optional<Part> partTakenBy(SliceOp op) const;
  void passToOperands(Operation *op, const Part &part);
  void visit(Operation *op);
  void computeOnly(Operation *op, const Part &part);

  const Ranges &ranges;
  /// For the ops and operands of which only a part is needed.
  DenseMap<Operation *, Part> neededOf;
  DenseMap<OpOperand *, Part> neededBy;
  DenseSet<Operation *> sliced;
};

std::optional<Part> Slicer::partTakenBy(SliceOp op) const {
  Shape from = shapeOf(op.getOperand()), to = shapeOf(op.getResult());
  auto cut = llvm::filter_to_vector(llvm::seq(from.size()),
                                    [&](size_t d) { return from[d] != to[d]; });
  if (cut.size() != 1 || op.getStrides()[cut[0]] != 1 ||
      2 * ranges.typicalOf(to[cut[0]]) > ranges.typicalOf(from[cut[0]]))
    return std::nullopt;
  return Part{cut[0], op.getStartIndices()[cut[0]], to[cut[0]]};
}

/// Does nothing unless each operand has that dimension unchanged, or not at
/// all.
void Slicer::passToOperands(Operation *op, const Part &part) {
  Ranges known = ranges;
  size_t count = 0;
  auto variablesFor = [&](const Shape &extents) {
    return llvm::map_to_vector<4>(extents, [&](const Size &extent) {
      return extent == 1
                 ? 0
                 : known.addIndex("%" + std::to_string(count++), extent);
    });
  };
  Shape shape = shapeOf(op->getResult(0));
  Index index = variablesFor(shape);
  Index own = isReduction(op) ? variablesFor(reducedExtents(op)) : Index();
  const Size &variable = index[part.dimension];
  SmallVector<std::pair<OpOperand *, Part>> parts;
  for (OpOperand &use : op->getOpOperands())
    for (auto [d, position] :
         llvm::enumerate(operandIndex(use, index, own, known))) {
      if (!position.uses(*variable.symbolName()))
        continue;
      if (position != variable ||
          shapeOf(use.get())[d] != shape[part.dimension])
        return;
      parts.push_back({&use, {d, part.start, part.length}});
    }
  neededOf.insert({op, part});
  neededBy.insert_range(parts);
}

void Slicer::visit(Operation *op) {
  if (op->getNumResults() != 1 || op->use_empty())
    return;
  if (auto slice = dyn_cast<SliceOp>(op)) {
    if (std::optional<Part> part = partTakenBy(slice))
      neededBy.insert({&slice.getOperandMutable(), *part});
    return;
  }
  auto first = neededBy.find(&*op->use_begin());
  if (first != neededBy.end() &&
      (isElementwise(op) ||
       isa<BroadcastInDimOp, DotGeneralOp, ReduceOp, ReshapeOp, TransposeOp>(
           op)) &&
      shapeOf(op->getResult(0))[first->second.dimension] != 1 &&
      llvm::all_of(op->getUses(), [&](OpOperand &use) {
        return neededBy.contains(&use) && neededBy.at(&use) == first->second;
      }))
    passToOperands(op, Part(first->second));
}

void Slicer::computeOnly(Operation *op, const Part &part) {
  OpBuilder builder(op);
  for (OpOperand &use : op->getOpOperands()) {
    if (!neededBy.contains(&use) || sliced.contains(use.get().getDefiningOp()))
      continue;
    Shape sizes = shapeOf(use.get()), starts(sizes.size());
    starts[neededBy.at(&use).dimension] = part.start;
    sizes[neededBy.at(&use).dimension] = part.length;
    use.set(createSlice(builder, op->getLoc(), use.get(), starts, sizes));
  }
  Value result = op->getResult(0);
  Shape shape = shapeOf(result);
  shape[part.dimension] = part.length;
  setShape(result, shape);
  sliced.insert(op);
}

void Slicer::run(Block &block) {
  auto ops = llvm::to_vector(llvm::make_pointer_range(block));
  for (Operation *op : llvm::reverse(ops))
    visit(op);
  SmallVector<Operation *> lastSlices;
  // Fusion already computes no more of the other ops than is read.
  for (Operation *op : ops) {
    bool follows = llvm::any_of(op->getOperands(), [&](Value operand) {
      return sliced.contains(operand.getDefiningOp());
    });
    if (follows && isa<SliceOp>(op))
      lastSlices.push_back(op);
    else if (neededOf.contains(op) && (follows || isa<DotGeneralOp>(op)))
      computeOnly(op, neededOf.at(op));
  }
  // Only now, or their users would seem to follow sliced ops.
  for (Operation *slice : lastSlices)
    slice->replaceAllUsesWith(slice->getOperands());
  eraseDeadOps(*block.getParent());
}

struct SliceProductsPass : impl::SliceProductsPassBase<SliceProductsPass> {
  void runOnOperation() override {
    Ranges ranges = rangesOf(getOperation());
    getOperation()->walk(
        [&](func::FuncOp function) { Slicer(ranges).run(function.front()); });
  }
};

} // namespace
} // namespace plait::kernels
