// RUN: plait-opt %s --split-input-file --verify-diagnostics --stablehlo-number-ranks --stablehlo-expand-collectives | FileCheck %s

// MPI adds, in f32.
// CHECK-LABEL: func @sum
// CHECK-SAME: groups = [dense<{{\[}}[0, 1]]> : tensor<1x2xi64>]
// CHECK: stablehlo.convert %arg0 : (tensor<4xbf16>) -> tensor<4xf32>
// CHECK: "mpi.run"({{.*}}) options [0, 0, 0, 2, {{.*}} {plait.has_effect} : (tensor<16xui8>, tensor<i1>) -> (tensor<16xui8>, tensor<i1>)
func.func @sum(%x: tensor<4xbf16>) -> tensor<4xbf16> {
  %0 = "stablehlo.cross-replica-sum"(%x) {replica_groups = dense<[[0, 1]]> : tensor<1x2xi64>}
      : (tensor<4xbf16>) -> tensor<4xbf16>
  return %0 : tensor<4xbf16>
}

// -----

// Any other combiner is generated code, after a gather.
// CHECK-LABEL: func @product
// CHECK: "mpi.run"({{.*}}) options [1, {{.*}} -> (tensor<32xui8>, tensor<i1>)
// CHECK: stablehlo.map
// CHECK: stablehlo.multiply
func.func @product(%x: tensor<4xf32>) -> tensor<4xf32> {
  %0 = "stablehlo.all_reduce"(%x) ({ ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    %c = stablehlo.multiply %a, %b : tensor<f32>
    stablehlo.return %c : tensor<f32>
  }) {replica_groups = dense<[[0, 1]]> : tensor<1x2xi64>} : (tensor<4xf32>) -> tensor<4xf32>
  return %0 : tensor<4xf32>
}

// -----

#x = #stablehlo.plait_sharding<[2] ["x"] dense<[[0, 1]]> : tensor<1x2xi64>>

// CHECK-LABEL: func @shards
// CHECK: "mpi.rank"()
// CHECK: stablehlo.dynamic_slice %arg0, %{{.*}}, sizes = [4]
// CHECK: "mpi.run"
module attributes {mhlo.num_partitions = 2, plait.has_manual_code} {
  func.func @shards(%x: tensor<8xf32>) -> tensor<8xf32> {
    %0 = stablehlo.plait.shard %x by #x : tensor<8xf32> to tensor<4xf32>
    %1 = stablehlo.plait.unshard %0 by #x : tensor<4xf32> to tensor<8xf32>
    // expected-warning @+1 {{each rank gathers all of a sharded array and repeats the work; move it inside jax.shard_map}}
    %2 = stablehlo.reverse %1, dims = [0] : tensor<8xf32>
    return %2 : tensor<8xf32>
  }
}

// -----

#x = #stablehlo.plait_sharding<[2] ["x"] dense<[[0, 1]]> : tensor<1x2xi64>>

func.func @no_ranks(%x: tensor<8xf32>) -> tensor<4xf32> {
  // expected-error @+1 {{stablehlo.plait.shard names ranks that its function does not have}}
  %0 = stablehlo.plait.shard %x by #x : tensor<8xf32> to tensor<4xf32>
  return %0 : tensor<4xf32>
}
