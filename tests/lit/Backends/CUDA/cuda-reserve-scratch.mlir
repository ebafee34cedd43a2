// RUN: plait-opt %s --cuda-reserve-scratch | FileCheck %s

// CHECK: @sort{{.*}} plan.scratch = #plait.size<32>
func.func @sort(%x: tensor<8xi8>) -> tensor<8xi8> attributes {kernel} {
  %0 = "stablehlo.sort"(%x) ({
  ^bb0(%a: tensor<i8>, %b: tensor<i8>):
    %less = stablehlo.compare LT, %a, %b : (tensor<i8>, tensor<i8>) -> tensor<i1>
    stablehlo.return %less : tensor<i1>
  }) {dimension = 0 : i64} : (tensor<8xi8>) -> tensor<8xi8>
  return %0 : tensor<8xi8>
}
