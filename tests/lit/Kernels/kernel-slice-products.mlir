// RUN: plait-opt %s --kernel-slice-products | FileCheck %s

!m = tensor<8x4xf32>

// CHECK-LABEL: @last_row
// CHECK-NEXT: %[[ROW:.*]] = stablehlo.slice %arg0 [7:8, 0:4]
// CHECK-NEXT: %[[DOT:.*]] = stablehlo.dot_general %[[ROW]], %arg1
// CHECK-NEXT: %[[TANH:.*]] = stablehlo.tanh %[[DOT]] : tensor<1x4xf32>
// CHECK-NEXT: %[[SUM:.*]] = stablehlo.add %[[TANH]], %[[DOT]]
// CHECK-NEXT: return %[[SUM]]
func.func @last_row(%x: !m, %w: tensor<4x4xf32>) -> tensor<1x4xf32> {
  %0 = stablehlo.dot_general %x, %w, contracting_dims = [1] x [0] : (!m, tensor<4x4xf32>) -> !m
  %1 = stablehlo.tanh %0 : !m
  %2 = stablehlo.add %1, %0 : !m
  %3 = stablehlo.slice %2 [7:8, 0:4] : (!m) -> tensor<1x4xf32>
  return %3 : tensor<1x4xf32>
}

// CHECK-LABEL: @two_different_rows
// CHECK-NEXT: stablehlo.dot_general %arg0, %arg1
func.func @two_different_rows(%x: !m, %w: tensor<4x4xf32>) -> (tensor<1x4xf32>, tensor<1x4xf32>) {
  %0 = stablehlo.dot_general %x, %w, contracting_dims = [1] x [0] : (!m, tensor<4x4xf32>) -> !m
  %1 = stablehlo.slice %0 [0:1, 0:4] : (!m) -> tensor<1x4xf32>
  %2 = stablehlo.slice %0 [7:8, 0:4] : (!m) -> tensor<1x4xf32>
  return %1, %2 : tensor<1x4xf32>, tensor<1x4xf32>
}
