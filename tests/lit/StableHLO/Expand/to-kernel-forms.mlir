// RUN: plait-opt %s --stablehlo-to-kernel-forms | FileCheck %s

// CHECK-LABEL: @running_totals
// CHECK: "stablehlo.plait.scan"(%arg0, %{{.*}}) <{dimension = 1 : i64, reverse = false}>
// CHECK: "stablehlo.plait.scan"(%arg0, %arg1) <{dimension = 0 : i64, reverse = true}>
// CHECK-NOT: reduce_window
func.func @running_totals(%x: tensor<3x8xf32>, %start: tensor<f32>) -> (tensor<3x8xf32>, tensor<3x8xf32>) {
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %0 = "stablehlo.reduce_window"(%x, %zero) ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    %c = stablehlo.add %a, %b : tensor<f32>
    stablehlo.return %c : tensor<f32>
  }) {window_dimensions = array<i64: 1, 8>, padding = dense<[[0, 0], [7, 0]]> : tensor<2x2xi64>}
      : (tensor<3x8xf32>, tensor<f32>) -> tensor<3x8xf32>
  %1 = "stablehlo.reduce_window"(%x, %start) ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    %c = stablehlo.maximum %a, %b : tensor<f32>
    stablehlo.return %c : tensor<f32>
  }) {window_dimensions = array<i64: 5, 1>, padding = dense<[[0, 4], [0, 0]]> : tensor<2x2xi64>}
      : (tensor<3x8xf32>, tensor<f32>) -> tensor<3x8xf32>
  return %0, %1 : tensor<3x8xf32>, tensor<3x8xf32>
}

// The first window is too short, and the second sum counts its padding.
// CHECK-LABEL: @no_running_totals
// CHECK-NOT: scan
func.func @no_running_totals(%x: tensor<8xf32>, %start: tensor<f32>) -> (tensor<8xf32>, tensor<8xf32>) {
  %0 = "stablehlo.reduce_window"(%x, %start) ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    %c = stablehlo.maximum %a, %b : tensor<f32>
    stablehlo.return %c : tensor<f32>
  }) {window_dimensions = array<i64: 7>, padding = dense<[[6, 0]]> : tensor<1x2xi64>}
      : (tensor<8xf32>, tensor<f32>) -> tensor<8xf32>
  %1 = "stablehlo.reduce_window"(%x, %start) ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    %c = stablehlo.add %a, %b : tensor<f32>
    stablehlo.return %c : tensor<f32>
  }) {window_dimensions = array<i64: 8>, padding = dense<[[7, 0]]> : tensor<1x2xi64>}
      : (tensor<8xf32>, tensor<f32>) -> tensor<8xf32>
  return %0, %1 : tensor<8xf32>, tensor<8xf32>
}

// CHECK-LABEL: @empty_slice
// CHECK: %[[ZEROS:.*]] = stablehlo.pad %arg0, {{.*}} -> tensor<1xf32>
// CHECK-NEXT: "stablehlo.gather"(%[[ZEROS]], %arg1) {{.*}} slice_sizes = array<i64: 1>
func.func @empty_slice(%x: tensor<0xf32>, %i: tensor<3xi32>) -> tensor<3xf32> {
  %0 = "stablehlo.gather"(%x, %i) {slice_sizes = array<i64: 0>, dimension_numbers =
      #stablehlo.gather<collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>}
      : (tensor<0xf32>, tensor<3xi32>) -> tensor<3xf32>
  return %0 : tensor<3xf32>
}
