// RUN: plait-opt %s --split-input-file --verify-diagnostics --stablehlo-number-ranks --stablehlo-shard-signature | FileCheck %s

#x = #stablehlo.plait_sharding<[2] ["x"] dense<[[0, 1]]> : tensor<1x2xi64>>

// CHECK-LABEL: func @declared(%arg0: tensor<?xf32> {plait.sharding = {{.*}}}, %arg1: tensor<8xf32>)
// CHECK-SAME: -> (tensor<4xf32> {plait.sharding
// CHECK-NEXT: stablehlo.plait.unshard %arg0
// CHECK-NEXT: %[[OWN:.*]] = stablehlo.plait.shard %arg1
// CHECK-NEXT: return %[[OWN]]
module attributes {mhlo.num_partitions = 2, plait.has_manual_code} {
  func.func @declared(%x: tensor<?xf32> {plait.sharding = #x}, %y: tensor<8xf32>) -> (tensor<8xf32> {plait.sharding = #x}) {
    return %y : tensor<8xf32>
  }
}

// -----

#x = #stablehlo.plait_sharding<[2] ["x"] dense<[[0, 1]]> : tensor<1x2xi64>>

module attributes {mhlo.num_partitions = 2, plait.has_manual_code} {
  // expected-error @+1 {{does not suit 'tensor<2x2xf32>' on 2 ranks}}
  func.func @wrong_rank(%x: tensor<2x2xf32> {plait.sharding = #x}) {
    return
  }
}

// -----

// expected-error @+1 {{a sharding needs a name for each of its parts, and a table of all ranks}}
#x = #stablehlo.plait_sharding<[2] ["x"] dense<[[0, 0]]> : tensor<1x2xi64>>
