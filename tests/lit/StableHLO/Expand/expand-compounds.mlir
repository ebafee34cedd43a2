// RUN: plait-opt %s --stablehlo-expand-compounds | FileCheck %s

// CHECK-LABEL: @map
// CHECK-NEXT: %[[ALL:.*]] = stablehlo.broadcast_in_dim %arg1
// CHECK-NEXT: %[[SUM:.*]] = stablehlo.add %arg0, %[[ALL]] : tensor<8xf32>
// CHECK-NEXT: return %[[SUM]]
func.func @map(%x: tensor<8xf32>, %y: tensor<f32>) -> tensor<8xf32> {
  %0 = "stablehlo.map"(%x) ({
  ^bb0(%a: tensor<f32>):
    %c = stablehlo.add %a, %y : tensor<f32>
    stablehlo.return %c : tensor<f32>
  }) {dimensions = array<i64: 0>} : (tensor<8xf32>) -> tensor<8xf32>
  return %0 : tensor<8xf32>
}

// CHECK-LABEL: @select_and_scatter
// CHECK: %[[CHOSEN:.*]]:2 = "stablehlo.reduce_window"(%arg0,
// CHECK: "stablehlo.scatter"(%{{.*}}, %[[CHOSEN]]#1, %arg1)
func.func @select_and_scatter(%x: tensor<8xf32>, %source: tensor<7xf32>, %start: tensor<f32>) -> tensor<8xf32> {
  %0 = "stablehlo.select_and_scatter"(%x, %source, %start) ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    %c = stablehlo.compare GE, %a, %b : (tensor<f32>, tensor<f32>) -> tensor<i1>
    stablehlo.return %c : tensor<i1>
  }, {
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    stablehlo.return %b : tensor<f32>
  }) {window_dimensions = array<i64: 2>} : (tensor<8xf32>, tensor<7xf32>, tensor<f32>) -> tensor<8xf32>
  return %0 : tensor<8xf32>
}
