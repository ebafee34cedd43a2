// Where shards lie in their whole tensors.

#pragma once

#include "format/File.h"
#include "plait/runtime.h"

#include <span>
#include <string_view>
#include <vector>

namespace plait::runtime {

/// It points into `sharding`, and at `axes`, the names that that has.
plait_sharding_info describeSharding(const format::ShardingT &sharding,
                                     const char *const *axes);

/// The number of a rank's shard. Refuses a rank that does not exist.
int64_t shardOfRank(const plait_sharding_info &sharding, int rank);

/// Refuses a shape that the sharding does not divide.
void locateShard(const plait_sharding_info &sharding, int64_t shard,
                 std::string_view name, std::span<const int64_t> whole,
                 int64_t *starts, int64_t *sizes);

int64_t countShards(const plait_sharding_info &sharding);
/// Refuses a whole that is not made of such shards.
void checkWhole(const plait_sharding_info *sharding, const DLTensor &shard,
                const DLTensor &whole);
/// Copies a dense shard to its place in a dense whole.
void placeShard(const plait_sharding_info &sharding, int64_t shard,
                const std::byte *source, const DLTensor &whole);

/// A dense shard of a dense whole. It is a copy only if it has gaps there.
class CutShard : public DLTensor {
public:
  CutShard(const plait_sharding_info &sharding, int64_t shard,
           std::string_view name, const DLTensor &whole);
  CutShard(const CutShard &) = delete;
  CutShard &operator=(const CutShard &) = delete;

private:
  std::vector<int64_t> sizes;
  std::vector<std::byte> copy;
};

} // namespace plait::runtime
