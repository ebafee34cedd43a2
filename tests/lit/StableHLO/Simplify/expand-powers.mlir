// RUN: plait-opt %s --stablehlo-expand-powers | FileCheck %s

!s = tensor<f32>

// CHECK-LABEL: @main
// CHECK: %[[SQUARE:.*]] = stablehlo.multiply %arg0, %arg0
// CHECK: %[[INVERSE:.*]] = stablehlo.divide
// CHECK: %[[ROOT:.*]] = stablehlo.sqrt %[[INVERSE]]
// CHECK: %[[PULL:.*]] = stablehlo.multiply %[[ROOT]], %[[INVERSE]]
// CHECK: %[[KEPT:.*]] = stablehlo.power
// CHECK: return %[[SQUARE]], %[[PULL]], %[[KEPT]]
func.func @main(%x: !s) -> (!s, !s, !s) {
  %two = stablehlo.constant dense<2.0> : !s
  %half = stablehlo.constant dense<-1.5> : !s
  %many = stablehlo.constant dense<9.0> : !s
  %0 = stablehlo.power %x, %two : !s
  %1 = stablehlo.power %x, %half : !s
  %2 = stablehlo.power %x, %many : !s
  return %0, %1, %2 : !s, !s, !s
}
