// RUN: plait-opt %s --kernel-select-top-k | FileCheck %s

// CHECK-LABEL: @main
// CHECK: stablehlo.reduce{{.*}}tensor<1x100x32xi32>
// CHECK: }) : (tensor<1x100xi32>, tensor<1x100xi32>)
// CHECK: }) : (tensor<1x96xi32>, tensor<1x96xi32>)
// CHECK-NOT: stablehlo.sort
func.func @main(%x: tensor<3200xi32>) -> tensor<3xi32> {
  %0 = "stablehlo.sort"(%x) ({
  ^bb0(%a: tensor<i32>, %b: tensor<i32>):
    %less = stablehlo.compare LT, %a, %b : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %less : tensor<i1>
  }) {dimension = 0 : i64} : (tensor<3200xi32>) -> tensor<3200xi32>
  %1 = stablehlo.slice %0 [0:3] : (tensor<3200xi32>) -> tensor<3xi32>
  return %1 : tensor<3xi32>
}
