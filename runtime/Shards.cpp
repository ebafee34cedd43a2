#include "Shards.h"

#include "Error.h"
#include "Tensors.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace plait::runtime {

plait_sharding_info describeSharding(const format::ShardingT &sharding,
                                     const char *const *axes) {
  return {.ndim = static_cast<int32_t>(sharding.parts.size()),
          .parts = sharding.parts.data(),
          .axes = axes,
          .ranks = static_cast<int32_t>(sharding.shards.size()),
          .shards = sharding.shards.data(),
          .is_stacked = sharding.is_stacked};
}

int64_t shardOfRank(const plait_sharding_info &sharding, int rank) {
  if (rank < 0 || rank >= sharding.ranks)
    refuse("there is no rank ", rank, " among ", sharding.ranks);
  return sharding.shards[rank];
}

void locateShard(const plait_sharding_info &sharding, int64_t shard,
                 std::string_view name, std::span<const int64_t> whole,
                 int64_t *starts, int64_t *sizes) {
  if (sharding.is_stacked != 0 &&
      (std::ssize(whole) != sharding.ndim || whole[0] != sharding.parts[0]))
    refuse(name, " has the shape [", join(whole), "], but must have ",
           counted(sharding.ndim, "dimension"), ", with a row for each of ",
           counted(sharding.parts[0], "rank"), " in the first");
  if (std::ssize(whole) != sharding.ndim)
    refuse(name, " has ", counted(whole.size(), "dimension"),
           ", but must have ", sharding.ndim);
  for (size_t dimension = whole.size(); dimension-- > 0;) {
    int64_t parts = sharding.parts[dimension];
    if (whole[dimension] < 0 || whole[dimension] % parts != 0)
      refuse(name, " has size ", whole[dimension], " in dimension ", dimension,
             ", which the mesh axis ", sharding.axes[dimension],
             " cannot divide into ", parts, " equal parts");
    sizes[dimension] = whole[dimension] / parts;
    starts[dimension] = shard % parts * sizes[dimension];
    shard /= parts;
  }
}

int64_t countShards(const plait_sharding_info &sharding) {
  return std::reduce(sharding.parts, sharding.parts + sharding.ndim, int64_t{1},
                     std::multiplies());
}

void checkWhole(const plait_sharding_info *sharding, const DLTensor &shard,
                const DLTensor &whole) {
  std::vector<int64_t> sizes(shapeOf(whole).begin(), shapeOf(whole).end()),
      starts = sizes;
  if (sharding) {
    locateShard(*sharding, 0, "the whole", shapeOf(whole), starts.data(),
                sizes.data());
    sizes.erase(sizes.begin(), sizes.begin() + sharding->is_stacked);
  }
  if (!sameType(shard.dtype, whole.dtype) ||
      !std::ranges::equal(sizes, shapeOf(shard)))
    refuse("the whole is ", describeType(whole), ", which is not made of ",
           counted(sharding ? countShards(*sharding) : 1, "shard"), " of ",
           describeType(shard));
}

/// Gives `visit` the bytes of the whole that belong to a shard, in their order.
static void visitRuns(const plait_sharding_info &sharding, int64_t shard,
                      const DLTensor &whole, auto visit) {
  std::vector<int64_t> starts(whole.ndim), sizes(whole.ndim);
  locateShard(sharding, shard, "the whole", shapeOf(whole), starts.data(),
              sizes.data());
  // The dimensions after the last that is cut lie in one run.
  int64_t rowBytes = elementBytes(whole.dtype);
  int last = whole.ndim - 1;
  for (; last > 0 && sharding.parts[last] == 1; --last)
    rowBytes *= sizes[last];
  auto descend = [&](auto &self, int dimension, int64_t row) -> void {
    row = row * whole.shape[dimension] + starts[dimension];
    if (dimension == last)
      return visit(std::span(static_cast<std::byte *>(whole.data) +
                                 whole.byte_offset + row * rowBytes,
                             sizes[last] * rowBytes));
    for (int64_t index = 0; index < sizes[dimension]; ++index)
      self(self, dimension + 1, row + index);
  };
  descend(descend, 0, 0);
}

void placeShard(const plait_sharding_info &sharding, int64_t shard,
                const std::byte *source, const DLTensor &whole) {
  visitRuns(sharding, shard, whole, [&](std::span<std::byte> run) {
    std::copy_n(std::exchange(source, source + run.size()), run.size(),
                run.data());
  });
}

CutShard::CutShard(const plait_sharding_info &sharding, int64_t shard,
                   std::string_view name, const DLTensor &whole)
    : DLTensor(whole), sizes(whole.ndim) {
  std::vector<int64_t> starts(whole.ndim);
  locateShard(sharding, shard, name, shapeOf(whole), starts.data(),
              sizes.data());
  shape = sizes.data() + sharding.is_stacked;
  ndim -= sharding.is_stacked;
  int64_t bytes = denseBytes(*this);
  visitRuns(sharding, shard, whole, [&](std::span<std::byte> run) {
    if (std::ssize(run) == bytes) {
      data = run.data();
      return;
    }
    copy.reserve(bytes);
    copy.insert(copy.end(), run.begin(), run.end());
    data = copy.data();
  });
}

} // namespace plait::runtime
