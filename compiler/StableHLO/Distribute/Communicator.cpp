#include "StableHLO/Distribute/Communicator.h"

#include "StableHLO/Builders/Bodies.h"
#include "StableHLO/Builders/Rewriting.h"
#include "StableHLO/Expand/Loops.h"

using namespace mlir;

namespace plait::stablehlo {

using Kind = Transfer::Kind;

Tensor Communicator::rank() {
  if (!ownRank) {
    auto top =
        ImplicitLocOpBuilder::atBlockBegin(b.getLoc(), &function.front());
    ownRank =
        LibraryCallOp::create(top, getTensorType({}, top.getI32Type()),
                              format::kRank, ValueRange(), ArrayRef<int64_t>())
            .getResult(0);
  }
  return {b, ownRank};
}

Tensor Communicator::lookUp(ArrayRef<int32_t> list) {
  Tensor all(b, ConstantOp::create(b, b.getI32TensorAttr(list)));
  return elementsAt({all}, rank()).front();
}

Tensor Communicator::positionIn(Table groups) {
  SmallVector<int32_t> positions(distribution.ranks(), -1);
  for (const auto &group : rowsOf(groups))
    for (auto [position, member] : llvm::enumerate(group))
      positions[member] = static_cast<int32_t>(position);
  return lookUp(positions);
}

static Tensor peersOf(Tensor source, Tensor target) {
  return Tensor::concatenate({source.reshape({1}), target.reshape({1})}, 0);
}

Tensor Communicator::peersIn(Table pairs) {
  SmallVector<int32_t> sources(distribution.ranks(), -1), targets = sources;
  for (const auto &pair : rowsOf(pairs)) {
    sources[pair[1]] = static_cast<int32_t>(pair[0]);
    targets[pair[0]] = static_cast<int32_t>(pair[1]);
  }
  Tensor source = lookUp(sources);
  return peersOf(source, lookUp(targets));
}

static Type bytesTypeOf(Type type) {
  return getTensorType(
      {bytesOf(type)},
      IntegerType::get(type.getContext(), 8, IntegerType::Unsigned));
}

Value Communicator::toBytes(Value x) {
  return ReinterpretOp::create(b, bytesTypeOf(x.getType()), x);
}

Tensor Communicator::run(const Transfer &transfer, ValueRange operands,
                         Type result) {
  LibraryCallOp call = createTransfer(b, format::kRunTransfer, transfer,
                                      operands, bytesTypeOf(result));
  return {b, ReinterpretOp::create(b, result, call.getResult(0))};
}

Tensor Communicator::collect(Transfer transfer, Table groups, Tensor x,
                             ArrayRef<Size> shape, Value peers) {
  SmallVector<Attribute> &known = distribution.groups;
  transfer.route = llvm::find(known, groups) - known.begin();
  if (transfer.route == std::ssize(known))
    known.push_back(groups);
  transfer.comparesSizes = ranges.isLocal(product(x.shape()));
  SmallVector<Value> operands = {toBytes(x)};
  if (peers)
    operands.push_back(peers);
  return run(transfer, operands, getTensorType(shape, x.element()));
}

Tensor Communicator::gather(Tensor x, Table groups) {
  Shape shape = x.shape();
  shape.insert(shape.begin(), membersOf(groups));
  return collect({Kind::AllGather}, groups, x, shape);
}

Tensor Communicator::allToAll(Tensor parts, Table groups) {
  return collect({Kind::AllToAll}, groups, parts, parts.shape());
}

Tensor Communicator::broadcast(Tensor x, Tensor root, Table groups) {
  return collect({Kind::Broadcast}, groups, x, x.shape(), peersOf(root, root));
}

Tensor Communicator::permute(Tensor x, Type result, Table pairs) {
  Value peers = peersIn(pairs);
  return run({Kind::Permute}, {toBytes(x), peers}, result);
}

void Communicator::send(Value x, int64_t channel, Table pairs) {
  Value peers = peersIn(pairs);
  createTransfer(b, format::kRunTransfer, {Kind::Send, channel},
                 {toBytes(x), peers}, {});
}

Tensor Communicator::receive(Type type, int64_t channel, Table pairs) {
  Transfer transfer = {.kind = Kind::Receive,
                       .route = channel,
                       .inputs = 0,
                       .expectedBytes = bytesOf(type).constantTerm()};
  return run(transfer, Value(peersIn(pairs)), type);
}

/// MPI's extremes differ from StableHLO's for NaN, and released versions get
/// unsigned extremes and narrow sums wrong.
static std::optional<Transfer> findReductionOfMPI(Kind kind, Region &combiner) {
  using enum Transfer::Element;
  using enum Transfer::Combiner;
  Operation *op = combinerOf(combiner.front(), 0);
  Type element = getElementTypeOrSelf(combiner.getArgument(0));
  if (auto complex = dyn_cast<ComplexType>(element))
    element = complex.getElementType();
  unsigned bits = element.getIntOrFloatBitWidth();
  Transfer::Element type =
      element.isInteger() ? (bits == 64 ? I64 : I32) : (bits == 64 ? F64 : F32);
  if (isa_and_nonnull<AddOp>(op) && (bits >= 32 || !element.isInteger()))
    return Transfer{.kind = kind, .combiner = Sum, .element = type};
  if (isa_and_nonnull<MinOp, MaxOp>(op) && bits >= 32 &&
      element.isSignlessInteger())
    return Transfer{
        .kind = kind, .combiner = isa<MinOp>(op) ? Min : Max, .element = type};
  return std::nullopt;
}

/// Narrow floats are added as f32, like any other sum.
Tensor Communicator::reduceInMPI(const Transfer &transfer, Table groups,
                                 Tensor x, ArrayRef<Size> shape) {
  Type element = x.element();
  if (isa<FloatType>(element) && element.getIntOrFloatBitWidth() < 32)
    x = x.convert(b.getF32Type());
  return collect(transfer, groups, x, shape).convert(element);
}

/// Combines the rows, or only the first `count`, as a tree of neighbours.
static Tensor fold(Tensor rows, Region &combiner,
                   std::optional<Tensor> count = std::nullopt) {
  ImplicitLocOpBuilder &b = rows.builder();
  Shape shape = rows.shape();
  int64_t left = shape.front().constantTerm();
  shape.erase(shape.begin());
  Size length = product(shape);
  rows = rows.reshape({left, length});
  for (int64_t span = 1; left > 1; span *= 2, left = (left + 1) / 2) {
    Shape half = {left / 2, length};
    Tensor pairs =
        rows.slice(0, 0, left / 2 * 2).reshape({left / 2, 2, length});
    Tensor first = pairs.slice(1, 0, 1).reshape(half),
           second = pairs.slice(1, 1, 1).reshape(half);
    auto map =
        MapOp::create(b, Value(first).getType(), ValueRange{first, second},
                      ArrayRef<int64_t>{0, 1});
    copyBody(b, combiner.front(), map.getComputation());
    Tensor next(b, map);
    if (count) {
      Tensor start = (Tensor::iota(b, half, count->element(), 0) * 2.0 + 1.0) *
                     static_cast<double>(span);
      next = (start < *count).choose(next, first);
    }
    rows = left % 2 == 0
               ? next
               : Tensor::concatenate({next, rows.slice(0, left - 1, 1)}, 0);
  }
  return rows.reshape(shape);
}

Tensor Communicator::reduceScatter(Tensor parts, Region &combiner,
                                   Table groups) {
  Shape shape = parts.shape();
  if (auto transfer = findReductionOfMPI(Kind::ReduceScatter, combiner))
    return reduceInMPI(*transfer, groups, parts, ArrayRef(shape).drop_front());
  return fold(allToAll(parts, groups), combiner);
}

Tensor Communicator::allReduce(Tensor x, Region &combiner, Table groups) {
  // Up to this size one round of messages beats two rounds of smaller ones.
  constexpr int64_t kMaxGatheredBytes = 256L * 1024;
  if (auto transfer = findReductionOfMPI(Kind::AllReduce, combiner))
    return reduceInMPI(*transfer, groups, x, x.shape());

  int64_t members = membersOf(groups);
  SmallVector<int32_t> counts(distribution.ranks());
  for (const auto &group : rowsOf(groups))
    for (int64_t member : group)
      counts[member] = static_cast<int32_t>(group.size());
  if (!llvm::all_equal(counts))
    return fold(gather(x, groups), combiner, lookUp(counts));
  if (members == 2 || ranges.typicalOf(bytesOf(Value(x).getType())) <=
                          kMaxGatheredBytes / members)
    return fold(gather(x, groups), combiner);

  Size length = product(x.shape());
  Size part = ranges.floorDiv(length + (members - 1), members);
  Padding padding({0}, {part * members - length}, {0});
  Value padded =
      createZeroPad(b, b.getLoc(), x.reshape({length}), padding, ranges);
  Tensor own = reduceScatter(Tensor(b, padded).reshape({members, part}),
                             combiner, groups);
  return gather(own, groups)
      .reshape({part * members})
      .slice(0, 0, length)
      .reshape(x.shape());
}

} // namespace plait::stablehlo
