#include "StableHLO/IR/Processes.h"

#include "StableHLO/IR/Ops.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/Builders.h"

using namespace mlir;

namespace plait::stablehlo {

RankTable rowsOf(DenseIntElementsAttr table) {
  RankTable rows;
  for (auto [index, id] : llvm::enumerate(table.getValues<int64_t>())) {
    if (index % table.getType().getShape().back() == 0)
      rows.emplace_back();
    if (id >= 0)
      rows.back().push_back(id);
  }
  llvm::erase_if(rows, [](const auto &row) { return row.empty(); });
  return rows;
}

DenseIntElementsAttr getRankTable(MLIRContext *context, const RankTable &rows,
                                  int64_t leastWidth) {
  int64_t width = leastWidth;
  for (const auto &row : rows)
    width = std::max<int64_t>(width, std::ssize(row));
  SmallVector<int64_t> ids;
  for (const auto &row : rows) {
    ids.append(row);
    ids.append(width - row.size(), -1);
  }
  return DenseIntElementsAttr::get(
      RankedTensorType::get({std::ssize(rows), width},
                            IntegerType::get(context, 64)),
      ids);
}

static bool isPermutation(DenseIntElementsAttr ids) {
  return ids.getElementType().isSignlessInteger(64) &&
         isPermutationVector(llvm::to_vector(ids.getValues<int64_t>()));
}

FailureOr<int64_t> countDevices(MeshAttr mesh, Location location) {
  int64_t count = 1;
  for (MeshAxisAttr axis : mesh.getAxes()) {
    if (axis.getSize() < 1 || axis.getSize() > kMaxRanks / count)
      return emitError(location)
             << "the axis '" << axis.getName() << "' has the size "
             << axis.getSize() << ", but a mesh must have 1.." << kMaxRanks
             << " devices";
    count *= axis.getSize();
  }
  // A mesh without axes names one device, whichever it is.
  if (DenseIntElementsAttr ids = mesh.getDeviceIds();
      ids && !mesh.getAxes().empty() &&
      (ids.size() != count || !isPermutation(ids)))
    return emitError(location) << "the device ids of a mesh must be 0.."
                               << count - 1 << ", in any order";
  return count;
}

namespace {
/// One digit of a device's row-major position in its mesh.
struct Digit {
  int64_t stride, size;
};
} // namespace

static FailureOr<Digit> digitOf(MeshAttr mesh, AxisRefAttr axis,
                                int64_t devices, Location location) {
  for (MeshAxisAttr candidate : mesh.getAxes()) {
    int64_t size = candidate.getSize();
    devices /= size;
    if (candidate.getName() != axis.getName())
      continue;
    SubAxisInfoAttr part = axis.getSubAxisInfo();
    if (!part)
      return Digit{devices, size};
    int64_t before = part.getPreSize(), own = part.getSize();
    if (before < 1 || own < 1 || size % before != 0 || size / before % own != 0)
      return emitError(location)
             << "the axis '" << axis.getName() << "' of size " << size
             << " has no part (" << before << ")" << own;
    return Digit{devices * (size / before / own), own};
  }
  return emitError(location)
         << "the mesh has no axis '" << axis.getName() << "'";
}

FailureOr<RankTable> groupsAlong(MeshAttr mesh, ArrayRef<AxisRefAttr> axes,
                                 Location location) {
  FailureOr<int64_t> devices = countDevices(mesh, location);
  if (failed(devices))
    return failure();
  SmallVector<int64_t> offsets = {0};
  for (AxisRefAttr axis : axes) {
    FailureOr<Digit> digit = digitOf(mesh, axis, *devices, location);
    if (failed(digit))
      return failure();
    // Too many are refused below, as repeats.
    if (std::ssize(offsets) > *devices / digit->size)
      offsets.assign(2, 0);
    for (int64_t offset : std::exchange(offsets, {}))
      for (int64_t step : llvm::seq(digit->size))
        offsets.push_back(offset + step * digit->stride);
  }

  DenseIntElementsAttr ids =
      mesh.getAxes().empty() ? nullptr : mesh.getDeviceIds();
  RankTable groups;
  std::vector<bool> isTaken(*devices);
  for (int64_t first : llvm::seq(*devices)) {
    if (isTaken[first])
      continue;
    groups.emplace_back();
    for (int64_t offset : offsets) {
      int64_t position = first + offset;
      if (position >= *devices || isTaken[position])
        return emitError(location, "an axis of the mesh is used twice");
      isTaken[position] = true;
      groups.back().push_back(ids ? ids.getValues<int64_t>()[position]
                                  : position);
    }
  }
  return groups;
}

LogicalResult ShardingAttr::verify(function_ref<InFlightDiagnostic()> emitError,
                                   DenseI64ArrayAttr parts, ArrayAttr axes,
                                   DenseIntElementsAttr holders) {
  uint64_t shards = 1;
  for (int64_t count : parts.asArrayRef())
    shards = llvm::SaturatingMultiply<uint64_t>(shards, count);
  if (std::ssize(axes) != parts.size() ||
      !llvm::all_of(axes, llvm::IsaPred<StringAttr>) ||
      holders.getType().getRank() != 2 || holders.empty() ||
      holders.size() > kMaxRanks ||
      std::cmp_not_equal(holders.getType().getDimSize(1), shards) ||
      !isPermutation(holders))
    return emitError() << "a sharding needs a name for each of its parts, and "
                          "a table of all ranks with a column for each shard";
  return success();
}

bool isCollective(Operation *op) {
  return isa<AllGatherOp, AllReduceOp, AllToAllOp, CollectiveBroadcastOp,
             CollectivePermuteOp, CollectiveReduceOp, ReduceScatterOp>(op);
}

FailureOr<RankedTensorType>
shardTypeOf(RankedTensorType whole, ShardingAttr sharding, Location location) {
  SmallVector<int64_t> shape(whole.getShape());
  for (auto [dimension, size] : llvm::enumerate(shape)) {
    int64_t parts = sharding.getParts()[dimension];
    if (ShapedType::isDynamic(size))
      continue;
    if (size % parts != 0)
      return emitError(location)
             << whole << " has the size " << size << " in dimension "
             << dimension << ", but the mesh cuts that into " << parts
             << " equal parts";
    size /= parts;
  }
  return whole.clone(shape);
}

void fillWithSum(Region &combiner, Type element) {
  ImplicitLocOpBuilder b(combiner.getLoc(), combiner.getContext());
  Type scalar = RankedTensorType::get({}, element);
  Block *body =
      b.createBlock(&combiner, {}, {scalar, scalar}, {b.getLoc(), b.getLoc()});
  ReturnOp::create(
      b, ValueRange(AddOp::create(b, TypeRange(scalar), body->getArguments())));
}

std::optional<Distribution> Distribution::from(Attribute attribute) {
  auto fields = dyn_cast_or_null<DictionaryAttr>(attribute);
  if (!fields)
    return std::nullopt;
  return Distribution{
      static_cast<Kind>(fields.getAs<IntegerAttr>("kind").getInt()),
      fields.getAs<MeshAttr>("mesh"),
      fields.getAs<IntegerAttr>("partitions").getInt(),
      fields.getAs<BoolAttr>("needs_mpi").getValue(),
      llvm::to_vector(fields.getAs<ArrayAttr>("groups"))};
}

void Distribution::attachTo(Operation *entry) const {
  Builder b(entry);
  entry->setAttr(kDistribution,
                 b.getDictionaryAttr(
                     {{"kind", b.getI64IntegerAttr(llvm::to_underlying(kind))},
                      {"mesh", mesh},
                      {"partitions", b.getI64IntegerAttr(partitions)},
                      {"needs_mpi", b.getBoolAttr(needsMPI)},
                      {"groups", b.getArrayAttr(groups)}}));
}

int64_t Distribution::ranks() const {
  int64_t count = 1;
  for (MeshAxisAttr axis : mesh.getAxes())
    count *= axis.getSize();
  return count;
}

} // namespace plait::stablehlo
