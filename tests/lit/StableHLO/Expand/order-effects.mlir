// RUN: plait-opt %s --split-input-file --verify-diagnostics --stablehlo-expand-custom-calls --stablehlo-order-effects | FileCheck %s

!b = tensor<i1>

// CHECK-LABEL: @ordered
// CHECK-SAME: -> (tensor<i1> {plait.ordering})
// CHECK: %[[BEFORE:.*]] = stablehlo.plait.library_call
// CHECK: %[[LOOP:.*]]:2 = stablehlo.while({{.*}} = %arg0, %[[TOKEN:.*]] = %[[BEFORE]])
// CHECK: %[[INSIDE:.*]] = stablehlo.plait.library_call "custom.call"(%{{.*}}, %[[TOKEN]])
// CHECK-NEXT: stablehlo.return %{{.*}}, %[[INSIDE]]
// CHECK: return %[[LOOP]]#1
func.func @ordered(%x: !b) {
  stablehlo.custom_call @say(%x) {has_side_effect = true, plait.handled} : (!b) -> ()
  stablehlo.while(%y = %x) : !b cond {
    stablehlo.return %y : !b
  } do {
    stablehlo.custom_call @say(%y) {has_side_effect = true, plait.handled} : (!b) -> ()
    stablehlo.return %y : !b
  }
  return
}

// CHECK-LABEL: @in_a_condition
// CHECK: library_call
// CHECK: cond {
// CHECK-NEXT: stablehlo.return
// CHECK-NEXT: } do {
// CHECK: library_call
func.func @in_a_condition(%x: !b) {
  stablehlo.while(%y = %x) : !b cond {
    stablehlo.custom_call @say(%y) {has_side_effect = true, plait.handled} : (!b) -> ()
    stablehlo.return %y : !b
  } do {
    stablehlo.return %y : !b
  }
  return
}

// -----

func.func @in_a_body(%x: tensor<2xf32>) {
  // expected-error @+1 {{cannot have a side effect}}
  %0 = "stablehlo.map"(%x) ({
  ^bb0(%y: tensor<f32>):
    stablehlo.custom_call @say(%y) {has_side_effect = true, plait.handled} : (tensor<f32>) -> ()
    stablehlo.return %y : tensor<f32>
  }) {dimensions = array<i64: 0>} : (tensor<2xf32>) -> tensor<2xf32>
  return
}
