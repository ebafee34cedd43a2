// The steps that collectives are made of: transfers of bytes between ranks,
// with the ops that pack and combine their values.

#pragma once

#include "StableHLO/Builders/Tensor.h"
#include "StableHLO/Distribute/Transfers.h"
#include "StableHLO/IR/Processes.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace plait::stablehlo {

/// The size of the largest group.
inline int64_t membersOf(mlir::DenseIntElementsAttr groups) {
  return groups.getType().getDimSize(1);
}

/// Builds at the insertion point of `b`, and adds the groups that it uses to
/// `distribution`.
class Communicator {
public:
  /// Each row is a group of ranks, or a source and a target.
  using Table = mlir::DenseIntElementsAttr;

  Communicator(mlir::ImplicitLocOpBuilder &b, mlir::func::FuncOp function,
               Distribution &distribution, const Ranges &ranges)
      : b(b), function(function), distribution(distribution), ranges(ranges) {}

  /// These are rank-0 i32. Outside all groups, the position is -1.
  Tensor rank();
  Tensor positionIn(Table groups);

  /// Each member's `x`, along a new first dimension.
  Tensor gather(Tensor x, Table groups);
  /// Each member gets one row of every member's `parts`.
  Tensor allToAll(Tensor parts, Table groups);
  /// Each member gets the combination of one row of `parts`.
  Tensor reduceScatter(Tensor parts, mlir::Region &combiner, Table groups);
  Tensor allReduce(Tensor x, mlir::Region &combiner, Table groups);
  /// `root` is a position in the group.
  Tensor broadcast(Tensor x, Tensor root, Table groups);

  Tensor permute(Tensor x, mlir::Type result, Table pairs);
  void send(mlir::Value x, int64_t channel, Table pairs);
  Tensor receive(mlir::Type type, int64_t channel, Table pairs);

private:
  /// This rank's entry in a list that has one for each.
  Tensor lookUp(llvm::ArrayRef<int32_t> list);
  Tensor peersIn(Table pairs);
  mlir::Value toBytes(mlir::Value x);
  Tensor run(const Transfer &transfer, mlir::ValueRange operands,
             mlir::Type result);
  Tensor collect(Transfer transfer, Table groups, Tensor x,
                 llvm::ArrayRef<Size> shape, mlir::Value peers = nullptr);
  Tensor reduceInMPI(const Transfer &transfer, Table groups, Tensor x,
                     llvm::ArrayRef<Size> shape);

  mlir::ImplicitLocOpBuilder &b;
  mlir::func::FuncOp function;
  Distribution &distribution;
  const Ranges &ranges;
  mlir::Value ownRank;
};

} // namespace plait::stablehlo
