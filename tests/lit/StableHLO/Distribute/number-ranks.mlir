// RUN: plait-opt %s --split-input-file --verify-diagnostics --stablehlo-number-ranks | FileCheck %s

// CHECK-LABEL: func @replicas
// CHECK-SAME: mesh = #stablehlo.mesh<axes = [<name = "replica", size = 2>, <name = "partition", size = 2>]>, needs_mpi = true
// CHECK: replica_groups = dense<{{\[}}[0, 2], [1, 3]]>
module attributes {mhlo.num_replicas = 2, mhlo.num_partitions = 2} {
  func.func @replicas(%x: tensor<1xf32>) -> tensor<2xf32> {
    %0 = "stablehlo.all_gather"(%x) {all_gather_dim = 0, replica_groups = dense<[[0, 1]]> : tensor<1x2xi64>}
        : (tensor<1xf32>) -> tensor<2xf32>
    return %0 : tensor<2xf32>
  }
}

// -----

// CHECK-LABEL: func @alone
// CHECK-NOT: plait.distribution
// CHECK-NEXT: %[[ID:.*]] = stablehlo.constant dense<0>
// CHECK-NEXT: return %arg0, %[[ID]]
func.func @alone(%x: tensor<1xf32>) -> (tensor<1xf32>, tensor<ui32>) {
  %0 = "stablehlo.all_gather"(%x) {all_gather_dim = 0, replica_groups = dense<0> : tensor<1x1xi64>}
      : (tensor<1xf32>) -> tensor<1xf32>
  %1 = stablehlo.replica_id : tensor<ui32>
  return %0, %1 : tensor<1xf32>, tensor<ui32>
}

// -----

// CHECK-LABEL: func @sends
// CHECK-NEXT: "stablehlo.plait.send"(%arg0) <{channel = 0 : i32
// CHECK-NEXT: return %arg1
func.func @sends(%x: tensor<f32>, %t: !stablehlo.token) -> !stablehlo.token {
  %0 = "stablehlo.send"(%x, %t) {channel_handle = #stablehlo.channel_handle<handle = 70000, type = 1>,
      source_target_pairs = dense<[[0, 1]]> : tensor<1x2xi64>} : (tensor<f32>, !stablehlo.token) -> !stablehlo.token
  return %0 : !stablehlo.token
}

// -----

func.func @no_pairs(%x: tensor<f32>, %t: !stablehlo.token) {
  // expected-error @+1 {{stablehlo.send needs a table of processes as its source_target_pairs}}
  "stablehlo.send"(%x, %t) {channel_handle = #stablehlo.channel_handle<handle = 1, type = 1>}
      : (tensor<f32>, !stablehlo.token) -> !stablehlo.token
  return
}

// -----

func.func @to_a_host(%x: tensor<f32>, %t: !stablehlo.token) {
  // expected-error @+1 {{stablehlo.send is not supported: it talks to a host}}
  "stablehlo.send"(%x, %t) {channel_handle = #stablehlo.channel_handle<handle = 1, type = 2>, is_host_transfer = true}
      : (tensor<f32>, !stablehlo.token) -> !stablehlo.token
  return
}

// -----

module attributes {mhlo.num_replicas = 2} {
  func.func @unknown_process(%x: tensor<f32>) {
    // expected-error @+1 {{stablehlo.collective_permute names the process 2, but the program has 2}}
    "stablehlo.collective_permute"(%x) {source_target_pairs = dense<[[0, 2]]> : tensor<1x2xi64>} : (tensor<f32>) -> tensor<f32>
    return
  }
}

// -----

module attributes {mhlo.num_replicas = 4} {
  func.func @left_out(%x: tensor<f32>) {
    // expected-error @+1 {{the groups of stablehlo.all_reduce have 2 processes, but the program has 4}}
    "stablehlo.cross-replica-sum"(%x) {replica_groups = dense<[[0, 1]]> : tensor<1x2xi64>} : (tensor<f32>) -> tensor<f32>
    return
  }
}

// -----

// expected-error @+1 {{the program is written for at least 90000 processes, but the limit is 65536}}
module attributes {mhlo.num_replicas = 300, mhlo.num_partitions = 300} {
}

// -----

module attributes {mhlo.num_partitions = 2} {
  func.func @old_form(%x: tensor<4xf32>) {
    // expected-error @+1 {{SPMDFullToShardShape is an old form of shard_map}}
    stablehlo.custom_call @SPMDFullToShardShape(%x) : (tensor<4xf32>) -> tensor<2xf32>
    return
  }
}

// -----

func.func @wrong_result(%x: tensor<1xf32>) {
  // expected-error @+1 {{among groups of one, stablehlo.all_gather cannot make 'tensor<2xf32>' of 'tensor<1xf32>'}}
  "stablehlo.all_gather"(%x) {all_gather_dim = 0, replica_groups = dense<0> : tensor<1x1xi64>} : (tensor<1xf32>) -> tensor<2xf32>
  return
}
