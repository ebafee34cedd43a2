// The processes that run a program together. Each has a rank: its replica times
// the number of partitions, plus its partition.

#pragma once

#include "StableHLO/IR/Attributes.h"
#include "mlir/IR/BuiltinOps.h"

namespace plait::stablehlo {

/// Attributes of the module.
inline constexpr llvm::StringLiteral kPartitionCount = "mhlo.num_partitions";
inline constexpr llvm::StringLiteral kReplicaCount = "mhlo.num_replicas";
/// On the module: the mesh of its first manual computation, or else its first.
inline constexpr llvm::StringLiteral kMesh = "plait.mesh";
/// On the module: it has a manual computation, so its arguments are wholes.
inline constexpr llvm::StringLiteral kHasManualCode = "plait.has_manual_code";
/// On the module: the names of the axes that no manual computation takes.
inline constexpr llvm::StringLiteral kAutomaticAxes = "plait.automatic_axes";
/// On an argument or a result of the entry.
inline constexpr llvm::StringLiteral kSharding = "plait.sharding";
/// On the entry: its `Distribution`.
inline constexpr llvm::StringLiteral kDistribution = "plait.distribution";

/// Each op and sharding has a table of them all.
inline constexpr int64_t kMaxRanks = 1 << 16;

/// Groups of ranks, or pairs of them.
using RankTable = llvm::SmallVector<llvm::SmallVector<int64_t>>;

/// In an attribute, -1 fills up the shorter rows.
RankTable rowsOf(mlir::DenseIntElementsAttr table);
mlir::DenseIntElementsAttr getRankTable(mlir::MLIRContext *context,
                                        const RankTable &rows,
                                        int64_t leastWidth = 0);

/// Refuses a mesh whose sizes or device ids are wrong.
mlir::FailureOr<int64_t> countDevices(MeshAttr mesh, mlir::Location location);
/// The groups of devices that differ only along `axes`, of which the last
/// changes fastest.
mlir::FailureOr<RankTable> groupsAlong(MeshAttr mesh,
                                       llvm::ArrayRef<AxisRefAttr> axes,
                                       mlir::Location location);

/// False also for null.
inline bool isSplit(ShardingAttr sharding) {
  return sharding && sharding.getHolders().getType().getDimSize(1) > 1;
}
/// Whether `op` is one of the specification's that have groups or pairs, and
/// give a result for each operand.
bool isCollective(mlir::Operation *op);

/// Refuses a static size that the sharding does not divide.
mlir::FailureOr<mlir::RankedTensorType>
shardTypeOf(mlir::RankedTensorType whole, ShardingAttr sharding,
            mlir::Location location);

/// Gives an empty region the body that adds two scalars.
void fillWithSum(mlir::Region &combiner, mlir::Type element);

/// What the file says of a function for several processes.
struct Distribution {
  enum class Kind : uint8_t {
    /// Its arguments and results are wholes, or their shards.
    Sharded,
    /// Each rank has arguments and results of its own.
    Stacked,
    /// Each rank computes everything.
    Replicated,
  };

  static std::optional<Distribution> from(mlir::Attribute attribute);
  static std::optional<Distribution> of(mlir::Operation *entry) {
    return from(entry->getAttr(kDistribution));
  }
  void attachTo(mlir::Operation *entry) const;

  int64_t ranks() const;

  Kind kind;
  MeshAttr mesh;
  int64_t partitions;
  bool needsMPI;
  /// The tables of its collectives, as the code numbers them.
  llvm::SmallVector<mlir::Attribute> groups = {};
};

} // namespace plait::stablehlo
