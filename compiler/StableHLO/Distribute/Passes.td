include "mlir/Pass/PassBase.td"

def NumberRanksPass : Pass<"stablehlo-number-ranks", "::mlir::ModuleOp"> {
  let summary = "Has every collective name ranks, and notes on the entry which there are";
  let description = [{
    The specification reads an op's ids as replicas, partitions or both, by its channel and its
    flags. Afterwards they are ranks. Their number is the module's `mhlo.num_replicas` times its
    `mhlo.num_partitions` or, if that is 1, what the ops name. A collective among groups of one
    gives its operand. An asynchronous op loses its future, and `send` and `recv` their tokens.

    ```mlir
    module attributes {mhlo.num_replicas = 2, mhlo.num_partitions = 2}
    %0 = "stablehlo.all_reduce"(%x) <{replica_groups = dense<[[0, 1]]>}> ({...})
    ```
    becomes
    ```mlir
    %0 = "stablehlo.all_reduce"(%x) <{replica_groups = dense<[[0, 2], [1, 3]]>}> ({...})
    ```
  }];
}

def ShardSignaturePass : Pass<"stablehlo-shard-signature", "::mlir::ModuleOp"> {
  let summary = "Has the entry take shards, and give those that it declares";
  let description = [{
    An argument becomes the shard that it declares, or else the first that is taken of it. This
    comes before size inference, so that the symbols are read from the shards.

    ```mlir
    func.func @main(%x: tensor<8xf32>) {
      %0 = stablehlo.plait.shard %x by #x : tensor<8xf32> to tensor<4xf32>
    ```
    becomes
    ```mlir
    func.func @main(%own: tensor<4xf32> {plait.sharding = #x}) {
      %x = stablehlo.plait.unshard %own by #x : tensor<4xf32> to tensor<8xf32>
      %0 = stablehlo.plait.shard %x by #x : tensor<8xf32> to tensor<4xf32>
    ```
  }];
}

def PropagateShardsPass : Pass<"stablehlo-propagate-shards", "::mlir::ModuleOp"> {
  let summary = "Keeps arrays in shards between manual computations";
  let description = [{
    Each `unshard` moves down through loops, branches, elementwise ops and the layout ops that keep
    the cut dimensions, until it meets a `shard` or is returned. One that is left costs a gather.

    ```mlir
    %0 = stablehlo.plait.unshard %own by #x : tensor<4xf32> to tensor<8xf32>
    %1 = stablehlo.negate %0 : tensor<8xf32>
    %2 = stablehlo.plait.shard %1 by #x : tensor<8xf32> to tensor<4xf32>
    ```
    becomes
    ```mlir
    %2 = stablehlo.negate %own : tensor<4xf32>
    ```
  }];
}

def ExpandCollectivesPass : Pass<"stablehlo-expand-collectives", "::mlir::ModuleOp"> {
  let summary = "Writes each collective as transfers of bytes, and ordinary ops around them";
  let description = [{
    MPI adds, and takes the extremes of integers. For any other combiner the ranks exchange their
    values, and generated code combines them, in the order of the group. A `shard` is a slice at
    an offset that follows from the rank. An `unshard` is a gather, and gets a warning.

    ```mlir
    %0 = "stablehlo.all_gather"(%x) <{all_gather_dim = 0, ...}> : (tensor<4xf32>) -> tensor<8xf32>
    ```
    becomes
    ```mlir
    %0 = stablehlo.plait.reinterpret %x : tensor<4xf32> to tensor<16xui8>
    %1:2 = stablehlo.plait.library_call "mpi.run"(%0, %false) options [...] {plait.has_effect}
    %2 = stablehlo.plait.reinterpret %1#0 : tensor<32xui8> to tensor<2x4xf32>
    %3 = stablehlo.reshape %2 : (tensor<2x4xf32>) -> tensor<8xf32>
    ```
  }];
}

def ScheduleTransfersPass : Pass<"stablehlo-schedule-transfers", "::mlir::ModuleOp"> {
  let summary = "Combines small transfers, and lets them overlap the work that does not need them";
  let description = [{
    A transfer starts as soon as its operand is ready, and what depends on it waits until all else
    is done. One that has too little to overlap stays whole, since MPI is faster that way.

    ```mlir
    %a = stablehlo.plait.library_call "mpi.run"(%x)
    %b = stablehlo.plait.library_call "mpi.run"(%y)
    %c = stablehlo.add %a, %b
    %d = stablehlo.dot_general %p, %q
    ```
    becomes
    ```mlir
    stablehlo.plait.library_call "mpi.start"(%x, %y)
    %d = stablehlo.dot_general %p, %q
    %a, %b = stablehlo.plait.library_call "mpi.finish"()
    %c = stablehlo.add %a, %b
    ```
  }];
}
