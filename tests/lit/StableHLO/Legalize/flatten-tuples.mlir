// RUN: plait-opt %s --stablehlo-flatten-tuples | FileCheck %s

!a = tensor<2xf32>
!b = tensor<i1>

// CHECK-LABEL: @signature(%arg0: tensor<2xf32>, %arg1: tensor<i1>) -> tensor<i1>
// CHECK-NEXT: return %arg1
func.func @signature(%t: tuple<!a, tuple<!b>>, %token: !stablehlo.token) -> tuple<!b> {
  %0 = stablehlo.get_tuple_element %t[1] : (tuple<!a, tuple<!b>>) -> tuple<!b>
  return %0 : tuple<!b>
}

// CHECK-LABEL: @call
// CHECK-NEXT: %[[R:.*]]:2 = stablehlo.custom_call @f(%arg1, %arg0)
// CHECK-NEXT: return %[[R]]#1
func.func @call(%x: !a, %p: !b) -> !b {
  %0 = stablehlo.tuple %p, %x : tuple<!b, !a>
  %1 = stablehlo.custom_call @f(%0) : (tuple<!b, !a>) -> tuple<!a, !b>
  %2 = stablehlo.get_tuple_element %1[1] : (tuple<!a, !b>) -> !b
  return %2 : !b
}

// CHECK-LABEL: @loop
// CHECK-NEXT: stablehlo.while(%[[P:.*]] = %arg0) : tensor<i1>{{$}}
// CHECK-NEXT: cond
// CHECK-NEXT: stablehlo.return %[[P]] : tensor<i1>
func.func @loop(%first: !b) {
  %token = stablehlo.create_token : !stablehlo.token
  %0:2 = stablehlo.while(%t = %token, %p = %first) : !stablehlo.token, !b
  cond {
    stablehlo.return %p : !b
  } do {
    stablehlo.return %t, %p : !stablehlo.token, !b
  }
  return
}
