// RUN: plait-opt %s --cpu-expand-matmuls | FileCheck %s --implicit-check-not=cpu.matmul

// Five rows, each of three taps of two elements; of a panel's 16 columns, 10 are used.
// CHECK-LABEL: @convolution
// CHECK: %[[RUNS:.*]] = "stablehlo.gather"{{.*}} (tensor<18xf32>, tensor<5x3xi64>) -> tensor<5x3x2xf32>
// CHECK: %[[LHS:.*]] = stablehlo.reshape %[[RUNS]] {{.*}} -> tensor<1x5x6xf32>
// CHECK: %[[RHS:.*]] = stablehlo.slice {{.*}} -> tensor<1x6x10xf32>
// CHECK: stablehlo.dot_general %[[LHS]], %[[RHS]], batching_dims = [0] x [0], contracting_dims = [2] x [1]
func.func @convolution(%x: tensor<9x2xf32>, %w: tensor<1x6x16xf32>) -> tensor<5x10xf32> {
  %0 = cpu.matmul %x, %w batch <[]> rows <[2]> taps <[3]> by <[4]> depth <2>
      : (tensor<9x2xf32>, tensor<1x6x16xf32>) -> tensor<5x10xf32>
  return %0 : tensor<5x10xf32>
}

// CHECK-LABEL: @pairs_of_bf16
// CHECK: stablehlo.bitcast_convert {{.*}} -> tensor<1x5x6xf32>
// CHECK: stablehlo.dot_general {{.*}} (tensor<1x5x12xf32>, tensor<1x12x16xf32>)
func.func @pairs_of_bf16(%x: tensor<5x6xi32>, %w: tensor<1x6x16xi32>) -> tensor<5x16xf32> {
  %0 = cpu.matmul %x, %w batch <[]> rows <[6]> taps <[]> by <[]> depth <6>
      : (tensor<5x6xi32>, tensor<1x6x16xi32>) -> tensor<5x16xf32>
  return %0 : tensor<5x16xf32>
}
