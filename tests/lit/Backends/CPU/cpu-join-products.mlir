// RUN: plait-opt %s --split-input-file --stablehlo-to-executable=cpu=x86-64-v3 \
// RUN:   --mlir-print-ir-after=cpu-join-products -o /dev/null 2>&1 | FileCheck %s

!heads = tensor<4x32x16xf32>
!scores = tensor<4x32x32xf32>

// CHECK-LABEL: @rows_between_two_products
// CHECK: func.func private @attention
// CHECK: cpu.matmul
// CHECK: stablehlo.reduce
// CHECK: cpu.matmul
// CHECK-NOT: cpu.matmul
func.func @rows_between_two_products(%q: !heads, %k: !heads, %v: !heads) -> !heads {
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %0 = stablehlo.dot_general %q, %k, batching_dims = [0] x [0], contracting_dims = [2] x [2] : (!heads, !heads) -> !scores
  %1 = stablehlo.reduce(%0 init: %zero) applies stablehlo.add across dimensions = [2] : (!scores, tensor<f32>) -> tensor<4x32xf32>
  %2 = stablehlo.broadcast_in_dim %1, dims = [0, 1] : (tensor<4x32xf32>) -> !scores
  %3 = stablehlo.divide %0, %2 : !scores
  %4 = stablehlo.dot_general %3, %v, batching_dims = [0] x [0], contracting_dims = [2] x [1] : (!scores, !heads) -> !heads
  return %4 : !heads
}

// -----

// CHECK-LABEL: @few_rows_pack_as_they_go
// CHECK: plan.call @matmul{{.*}}(%arg0, %arg1)
// CHECK: %[[PACKED:.*]] = stablehlo.transpose
// CHECK: cpu.matmul %arg0, %[[PACKED]]
func.func @few_rows_pack_as_they_go(%x: tensor<8x64xf32>, %y: tensor<64x64xf32>) -> tensor<8x64xf32> {
  %0 = stablehlo.dot_general %x, %y, contracting_dims = [1] x [0] : (tensor<8x64xf32>, tensor<64x64xf32>) -> tensor<8x64xf32>
  return %0 : tensor<8x64xf32>
}

// -----

// CHECK-LABEL: @many_rows_share_the_packing
// CHECK: %[[PACKED:.*]] = plan.call @map
// CHECK: plan.call @matmul{{.*}}(%arg0, %[[PACKED]])
func.func @many_rows_share_the_packing(%x: tensor<800x64xf32>, %y: tensor<64x64xf32>) -> tensor<800x64xf32> {
  %0 = stablehlo.dot_general %x, %y, contracting_dims = [1] x [0] : (tensor<800x64xf32>, tensor<64x64xf32>) -> tensor<800x64xf32>
  return %0 : tensor<800x64xf32>
}
