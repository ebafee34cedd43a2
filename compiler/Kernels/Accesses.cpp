#include "Kernels/Accesses.h"

#include "Kernels/Work.h"
#include "Support/Dataflow.h"

using namespace mlir;
using namespace plait::stablehlo;

namespace plait::kernels {

Accesses::Accesses(Operation *root, const Ranges &ranges, bool anchored)
    : ranges(ranges), loops(1) {
  stored = addLoops(domainOf(root), &loops.front(), Loop::Kind::Domain);
  for (const Size &variable : stored)
    domain.push_back(variable == 0 ? nullptr : innermost(variable, &loops[0]));
  read(root->getResult(0), stored, anchored ? &loops.back() : &loops.front());
}

Accesses::Accesses(func::FuncOp kernel, const Ranges &ranges)
    : Accesses(rootOf(kernel), ranges, anchorOf(kernel) != nullptr) {
  for (Value result : kernel.front().getTerminator()->getOperands())
    if (result.getDefiningOp() != rootOf(kernel))
      store(result.getDefiningOp());
  for (Operation &op : llvm::reverse(kernel.front().without_terminator())) {
    if (op.hasAttr(kCachesRow))
      cacheRow(&op);
    expand(&op);
  }
}

Index Accesses::addLoops(ArrayRef<Size> extents, const Loop *parent,
                         Loop::Kind kind) {
  Index index;
  for (const Size &extent : extents) {
    if (extent == 1) {
      index.push_back(0);
      continue;
    }
    std::string name = "%" + std::to_string(loops.size());
    index.push_back(ranges.addIndex(name, extent));
    parent = loopOfVariable[name] =
        &loops.emplace_back(Loop{kind, parent, index.back(), extent,
                                 parent->trips * extent, parent->depth + 1});
  }
  return index;
}

/// An operand of a pad or a concatenation is read only in its part of the
/// result.
const Loop *Accesses::addCondition(OpOperand &use, const Loop *parent) {
  Size trips = parent->trips;
  for (auto [part, whole] :
       llvm::zip(shapeOf(use.get()), shapeOf(use.getOwner()->getResult(0))))
    if (part != whole)
      trips = floorDiv(trips * part, whole);
  return &loops.emplace_back(
      Loop{Loop::Kind::Condition, parent, 0, 1, trips, parent->depth + 1});
}

constexpr StringLiteral kUnknown = "%data";

bool isReadFromData(const Size &coordinate) {
  return llvm::any_of(coordinate.symbols(), [](StringRef name) {
    return name.starts_with(kUnknown);
  });
}

/// Stands for an index that is read from data at `source`: it equals no other,
/// and changes with the same loops.
Size Accesses::addUnknown(ArrayRef<Size> source) {
  Size unknown = Size::symbol(kUnknown.str() + std::to_string(unknowns++));
  for (const Size &coordinate : source)
    for (StringRef name : coordinate.symbols())
      unknown = min(unknown, Size::symbol(name));
  return unknown;
}

const Loop *Accesses::innermost(ArrayRef<Size> index, const Loop *floor) const {
  for (const Size &coordinate : index)
    for (StringRef name : coordinate.symbols())
      if (const Loop *loop = loopOfVariable.lookup(name);
          loop && loop->depth > floor->depth)
        floor = loop;
  return floor;
}

static Value keyOf(Value value) {
  Operation *op = value.getDefiningOp();
  return op ? op->getResult(0) : value;
}

ArrayRef<Access> Accesses::of(Value value) const {
  auto found = accesses.find(keyOf(value));
  return found == accesses.end() ? ArrayRef<Access>() : found->second;
}

void Accesses::read(Value value, const Index &index, const Loop *floor) {
  Access access = {index, innermost(index, floor), floor};
  if (auto &known = accesses[keyOf(value)]; !llvm::is_contained(known, access))
    known.push_back(std::move(access));
}

void Accesses::store(Operation *op) {
  read(op->getResult(0), stored, &loops.front());
}

bool Accesses::readsOnlyInStep(Value value) const {
  return llvm::all_of(
      of(value), [&](const Access &access) { return access.index == stored; });
}

void Accesses::expand(Operation *op) {
  if (needsStoredOperands(op))
    return;
  for (const Access &access : llvm::to_vector(of(op))) {
    expand(op, access);
    expanded += costOf(op) > 0;
  }
}

/// Whether `index` lies in this part of a concatenation, if constants decide
/// it.
static std::optional<bool> choosesPart(OpOperand &use, ArrayRef<Size> index) {
  auto op = dyn_cast<ConcatenateOp>(use.getOwner());
  if (!op)
    return std::nullopt;
  std::optional<int64_t> position = index[op.getDimension()].constant();
  std::optional<int64_t> length =
      shapeOf(use.get())[op.getDimension()].constant();
  if (!position || !length)
    return std::nullopt;
  return *position >= 0 && *position < *length;
}

void Accesses::expand(Operation *op, const Access &access) {
  Index own;
  if (isReduction(op))
    own = addLoops(reducedExtents(op), access.loop, Loop::Kind::Inner);
  if (auto slice = dyn_cast<DynamicSliceOp>(op))
    for (auto [whole, part] :
         llvm::zip(shapeOf(slice.getOperand()), shapeOf(slice)))
      own.push_back(whole == part ? 0 : addUnknown({}));
  if (isa<GatherOp>(op))
    own.assign(shapeOf(op->getOperand(0)).size(),
               addUnknown(operandIndex(op->getOpOperand(1), access.index,
                                       Size(0), ranges)));

  for (OpOperand &use :
       op->getOpOperands().drop_front(overwrittenOperands(op).size())) {
    bool isIndices = isa<GatherOp, ScatterOp>(op) && use.getOperandNumber() > 0;
    bool isGuarded = isa<ConcatenateOp>(op) ||
                     (isa<PadOp>(op) && use.getOperandNumber() == 0);
    Index index =
        operandIndex(use, access.index, isIndices ? Index{0} : own, ranges);
    if (std::optional<bool> isChosen = choosesPart(use, index)) {
      if (*isChosen)
        read(use.get(), index, access.floor);
      continue;
    }
    read(use.get(), index,
         isGuarded ? addCondition(use, access.loop) : access.floor);
  }
  for (Value captured : inputsOf(op, op->getNumOperands()))
    read(captured, {}, access.floor);
}

const Loop *Accesses::commonRowLoop(Operation *op) const {
  ArrayRef<Access> all = of(op);
  if (all.empty() || all.front().index.empty())
    return nullptr;
  ArrayRef<Size> row = ArrayRef(all.front().index).drop_back();
  for (const Access &access : all)
    if (ArrayRef(access.index).drop_back() != row ||
        access.floor != all.front().floor)
      return nullptr;
  return innermost(row, all.front().floor);
}

void Accesses::cacheRow(Operation *op) {
  const Loop *loop = commonRowLoop(op);
  Access first = of(op).front();
  first.index.back() =
      addLoops(shapeOf(op->getResult(0)).back(), loop, Loop::Kind::Inner)
          .front();
  accesses.erase(op->getResult(0));
  read(op->getResult(0), first.index, first.floor);
}

} // namespace plait::kernels
