// Verifies transfers and collectives.

#include "StableHLO/IR/Verify.h"

#include "StableHLO/IR/Processes.h"

using namespace mlir;

namespace plait::stablehlo {

/// The results of `infeed` and `recv`.
static ParseResult checkReceived(Operation *op) {
  TypeRange types = op->getResultTypes();
  if (types.empty() || !isa<TokenType>(types.back()) ||
      llvm::any_of(types.drop_back(), llvm::IsaPred<TokenType>))
    return op->emitOpError() << "must return tensors and then one token";
  for (Value tensor : op->getResults().drop_back())
    if (Check(op).isStatic("each result", tensor))
      return failure();
  return success();
}

LogicalResult InfeedOp::verify() {
  ArrayAttr layouts = getLayoutAttr();
  if (checkReceived(*this))
    return failure();
  if (!layouts)
    return success();
  for (Attribute layout : layouts)
    if (auto list = dyn_cast<ArrayAttr>(layout);
        !list || !llvm::all_of(list, llvm::IsaPred<IntegerAttr>))
      return emitOpError() << "a layout must be a list of integers, but is "
                           << layout;
  return Check(*this).length("layout", layouts.size(), getNumResults() - 1);
}

namespace {
enum ChannelType : uint8_t { DeviceToDevice = 1, DeviceToHost, HostToDevice };
} // namespace

template <typename Op>
static ParseResult checkChannel(Op op, ChannelType withHost) {
  bool isHost = op.getIsHostTransfer();
  return Check(op).count(Twine("the type of a channel to ") +
                             (isHost ? "the host" : "another device"),
                         op.getChannelHandle().getType(),
                         isHost ? withHost : DeviceToDevice);
}

static ParseResult checkPairs(Operation *op, DenseIntElementsAttr pairs) {
  Check check(op);
  if (check.extents("the shape of source_target_pairs",
                    pairs.getType().getShape(), {ShapedType::kDynamic, 2}))
    return failure();
  std::array<SmallVector<int64_t>, 2> ends;
  for (auto [index, id] : llvm::enumerate(pairs.getValues<int64_t>()))
    ends[index % 2].push_back(id);
  return failure(check.distinctIds("the sources", ends[0]) ||
                 check.distinctIds("the targets", ends[1]));
}

LogicalResult SendOp::verify() { return checkChannel(*this, DeviceToHost); }

LogicalResult RecvOp::verify() {
  return failure(checkChannel(*this, HostToDevice) || checkReceived(*this));
}

LogicalResult SendToOp::verify() {
  return checkPairs(*this, getSourceTargetPairs());
}

LogicalResult ReceiveOp::verify() {
  return checkPairs(*this, getSourceTargetPairs());
}

static ParseResult checkMesh(Operation *op, Attribute mesh) {
  auto name = dyn_cast<FlatSymbolRefAttr>(mesh);
  if (!name || SymbolTable::lookupNearestSymbolFrom(op, name))
    return success();
  return op->emitOpError() << "refers to the mesh " << name
                           << ", which is not defined";
}

/// In the groups of some ops, -1 fills up the shorter ones.
template <typename Op>
static ParseResult checkGroups(Op op, bool mayBeRagged) {
  Attribute groups = op.getReplicaGroups();
  if (auto axes = dyn_cast<ReplicaGroupMeshAxesAttr>(groups))
    return checkMesh(op, axes.getMesh());
  Check check(op);
  auto table = cast<DenseIntElementsAttr>(groups);
  if (check.count("the rank of replica_groups", table.getType().getRank(), 2))
    return failure();
  llvm::SmallDenseSet<int64_t> seen;
  for (int64_t id : table.getValues<int64_t>()) {
    if (check.atLeast("an id in replica_groups", id, mayBeRagged ? -1 : 0) ||
        check.atMost("an id in replica_groups", id, table.size() - 1))
      return failure();
    if (id != -1 && !seen.insert(id).second)
      return op.emitOpError()
             << "id " << id << " is repeated in replica_groups";
  }
  for (int64_t id : llvm::seq<int64_t>(seen.size()))
    if (!seen.contains(id))
      return op.emitOpError()
             << "id " << id << " is missing from replica_groups";
  return success();
}

template <typename Op>
static ParseResult checkGlobalIds(Op op, int64_t leastChannel) {
  if (!op.getUseGlobalDeviceIds())
    return success();
  auto table = dyn_cast<DenseIntElementsAttr>(op.getReplicaGroups());
  if (table && table.empty())
    return op.emitOpError()
           << "with use_global_device_ids, replica_groups cannot be empty";
  ChannelHandleAttr channel = op.getChannelHandleAttr();
  return Check(op).atLeast("with use_global_device_ids, the channel",
                           channel ? channel.getHandle() : 0, leastChannel);
}

/// Each result has the shape of its input, but in dimension `except`.
static ParseResult checkShapes(Operation *op, ValueRange inputs,
                               std::optional<int64_t> except = std::nullopt) {
  Check check(op);
  if (check.atLeast("the number of inputs", std::ssize(inputs), 1) ||
      check.count("the number of results", op->getNumResults(),
                  std::ssize(inputs)))
    return failure();
  for (auto [input, result] : llvm::zip(inputs, op->getResults())) {
    SmallVector<int64_t> expected(dimensionsOf(input));
    if (except) {
      if (check.dimensions("its attributes", *except, rankOf(input)))
        return failure();
      expected[*except] = ShapedType::kDynamic;
    }
    if (check.shape("the result", result, expected) ||
        (op->getNumRegions() == 0
             ? check.element("the result", result, input)
             : check.combiner(op->getRegion(0), input, result)))
      return failure();
  }
  return success();
}

/// In `dimension`, `whole` is one or more of `part`.
static ParseResult checkMultiple(Operation *op, Value whole, Value part,
                                 int64_t dimension) {
  int64_t large = dimensionsOf(whole)[dimension];
  int64_t small = dimensionsOf(part)[dimension];
  if (large != 0 && small != 0 &&
      (ShapedType::isDynamicShape({large, small}) || large % small == 0))
    return success();
  return op->emitOpError() << "in dimension " << dimension << ", "
                           << whole.getType()
                           << " must be a positive multiple of "
                           << part.getType();
}

LogicalResult AllGatherOp::verify() {
  int64_t dimension = getAllGatherDimAttr().getInt();
  if (checkGroups(*this, /*mayBeRagged=*/false) ||
      checkGlobalIds(*this, /*leastChannel=*/0) ||
      checkShapes(*this, getInputs(), dimension))
    return failure();
  for (auto [input, result] : llvm::zip(getInputs(), getResults()))
    if (checkMultiple(*this, result, input, dimension))
      return failure();
  return success();
}

LogicalResult AllReduceOp::verify() {
  return failure(checkGroups(*this, /*mayBeRagged=*/true) ||
                 checkGlobalIds(*this, /*leastChannel=*/1) ||
                 checkShapes(*this, getInputs()));
}

LogicalResult ReduceScatterOp::verify() {
  int64_t dimension = getScatterDimensionAttr().getInt();
  return failure(checkGroups(*this, /*mayBeRagged=*/false) ||
                 checkGlobalIds(*this, /*leastChannel=*/1) ||
                 checkShapes(*this, getOperand(), dimension) ||
                 checkMultiple(*this, getOperand(), getResult(0), dimension));
}

LogicalResult AllToAllOp::verify() {
  Check check(*this);
  int64_t split = getSplitDimensionAttr().getInt();
  int64_t concat = getConcatDimensionAttr().getInt();
  int64_t count = getSplitCountAttr().getInt();
  auto table = dyn_cast<DenseIntElementsAttr>(getReplicaGroups());
  if (check.atLeast("split_count", count, 1) ||
      checkGroups(*this, /*mayBeRagged=*/false) ||
      (table && check.count("the size of a group",
                            table.getType().getDimSize(1), count)) ||
      check.count("the number of results", getNumResults(), getNumOperands()))
    return failure();
  for (auto [input, result] : llvm::zip(getInputs(), getResults())) {
    SmallVector<int64_t> expected(dimensionsOf(input));
    if (check.dimensions("split_dimension", split, rankOf(input)) ||
        check.dimensions("concat_dimension", concat, rankOf(input)))
      return failure();
    if (ShapedType::isStatic(expected[split]) && expected[split] % count != 0)
      return emitOpError() << "cannot split a size of " << expected[split]
                           << " into " << count << " parts";
    expected[split] = extentOf(floorDiv(sizeOf(expected[split]), count));
    expected[concat] = extentOf(sizeOf(expected[concat]) * count);
    if (check.shape("the result", result, expected) ||
        check.element("the result", result, input))
      return failure();
  }
  return success();
}

/// With a dynamic root, the last operand holds the root of each of the others.
template <typename Op>
static ParseResult checkRooted(Op op) {
  ValueRange inputs = op.getInputs();
  if (!op.getHasDynamicRoot() || inputs.empty())
    return checkShapes(op, inputs);
  Type roots = RankedTensorType::get(std::ssize(inputs) - 1,
                                     IntegerType::get(op.getContext(), 32));
  return failure(checkShapes(op, inputs.drop_back()) ||
                 Check(op).types("roots", inputs.back().getType(), roots));
}

LogicalResult CollectiveBroadcastOp::verify() {
  if (checkRooted(*this))
    return failure();
  if (auto axes = dyn_cast<ReplicaGroupMeshAxesAttr>(getReplicaGroups()))
    return checkMesh(*this, axes.getMesh());
  // Not every process need be in a group.
  auto table = cast<DenseIntElementsAttr>(getReplicaGroups());
  Check check(*this);
  return failure(
      check.count("the rank of replica_groups", table.getType().getRank(), 2) ||
      check.distinctIds("replica_groups",
                        llvm::to_vector(table.getValues<int64_t>())));
}

LogicalResult CollectiveReduceOp::verify() {
  return failure(checkGroups(*this, /*mayBeRagged=*/true) ||
                 checkGlobalIds(*this, /*leastChannel=*/1) ||
                 checkRooted(*this));
}

LogicalResult CollectivePermuteOp::verify() {
  return failure(checkPairs(*this, getSourceTargetPairs()) ||
                 checkShapes(*this, getOperand()));
}

LogicalResult CrossReplicaSumOp::verify() {
  return checkShapes(*this, getOperand());
}

LogicalResult AsyncStartOp::verify() {
  Block &body = getBody().front();
  if (Check(*this).region("the body", getBody(), getOperandTypes(),
                          getType().getTypes()))
    return failure();
  if (body.getOperations().size() != 2 ||
      !(isCollective(&body.front()) ||
        isa<SliceOp, DynamicSliceOp, DynamicUpdateSliceOp>(body.front())))
    return emitOpError() << "the body must be one collective or slice";
  return success();
}

LogicalResult AsyncDoneOp::verify() {
  return Check(*this).types("results", getResultTypes(),
                            getOperand().getType().getTypes());
}

} // namespace plait::stablehlo
