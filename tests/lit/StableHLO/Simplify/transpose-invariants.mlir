// RUN: plait-opt %s --stablehlo-transpose-invariants | FileCheck %s

!tall = tensor<200x10xf32>
!v = tensor<10xf32>
!w = tensor<200xf32>

// CHECK-LABEL: @main
// CHECK-NEXT: %[[T:.*]] = stablehlo.transpose %arg0
// CHECK-NEXT: stablehlo.while
// CHECK: stablehlo.dot_general %[[T]], %{{.*}}, contracting_dims = [0] x [0]
// CHECK: stablehlo.dot_general %{{.*}}, %[[T]], contracting_dims = [0] x [1]
// CHECK: stablehlo.dot_general %arg0
func.func @main(%a: !tall, %start: !v, %more: tensor<i1>) -> !w {
  %0 = stablehlo.while(%x = %start) : !v cond {
    stablehlo.return %more : tensor<i1>
  } do {
    %1 = stablehlo.dot_general %a, %x, contracting_dims = [1] x [0] : (!tall, !v) -> !w
    %2 = stablehlo.dot_general %1, %a, contracting_dims = [0] x [0] : (!w, !tall) -> !v
    stablehlo.return %2 : !v
  }
  %once = stablehlo.dot_general %a, %0, contracting_dims = [1] x [0] : (!tall, !v) -> !w
  return %once : !w
}
