// RUN: plait-opt %s --stablehlo-infer-sizes --split-input-file | FileCheck %s

// CHECK: #plait.symbol<"size.0", min = 0, {{.*}}max = 8, {{.*}}origin = program, limit = <8>>
// CHECK-LABEL: @from_data
// CHECK-SAME: -> (tensor<8xf32> {plait.actual_sizes = #plait.sizes<[size.0]>})
// CHECK: "stablehlo.case"
// CHECK: stablehlo.slice %arg0 [0:size.0]
// CHECK: stablehlo.pad
// CHECK: }) {plait.binds = "size.0"} : (tensor<i32>) -> tensor<8xf32>
func.func @from_data(%x: tensor<8xf32>, %y: tensor<f32>) -> tensor<?xf32> {
  %n = stablehlo.convert %y : (tensor<f32>) -> tensor<i32>
  %0 = stablehlo.set_dimension_size %x, %n, dim = 0 : (tensor<8xf32>, tensor<i32>) -> tensor<?xf32>
  return %0 : tensor<?xf32>
}

// -----

// Each branch gives a buffer of the larger size, and its own size beside it.
// CHECK: limit = <max(arg1.0, arg2.0)>
// CHECK-LABEL: @branches
// CHECK: %[[CASE:.*]]:2 = "stablehlo.case"(%arg0)
// CHECK: -> (tensor<?xf32, #plait.sizes<[min(max(arg1.0, arg2.0), 2147483647)]>>, tensor<i32>)
// CHECK: "stablehlo.case"(%[[CASE]]#1)
// CHECK: {plait.binds = "size.0"}
func.func @branches(%i: tensor<i32>, %x: tensor<?xf32>, %y: tensor<?xf32>) -> tensor<?xf32> {
  %0 = "stablehlo.case"(%i) ({
    stablehlo.return %x : tensor<?xf32>
  }, {
    stablehlo.return %y : tensor<?xf32>
  }) : (tensor<i32>) -> tensor<?xf32>
  return %0 : tensor<?xf32>
}
