// RUN: plait-opt %s --cpu-pack-contractions --cpu-split-depth | FileCheck %s

// CHECK-LABEL: @few_results
// CHECK: %[[PARTS:.*]] = cpu.matmul {{.*}} batch <[1024]> rows <[4096]> {{.*}} depth <1024>
// CHECK: stablehlo.reduce(%[[PARTS]] {{.*}} (tensor<4x8x32xf32>, tensor<f32>)
func.func @few_results(%x: tensor<8x4096xf32>, %y: tensor<4096x32xf32>) -> tensor<8x32xf32> {
  %0 = stablehlo.dot_general %x, %y, contracting_dims = [1] x [0]
      : (tensor<8x4096xf32>, tensor<4096x32xf32>) -> tensor<8x32xf32>
  return %0 : tensor<8x32xf32>
}
