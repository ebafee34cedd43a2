// RUN: plait-opt %s --tensorrt-claim-control-flow --stablehlo-control-flow-to-scf | FileCheck %s

// CHECK: stablehlo.case
// CHECK: plan.whole
// CHECK: scf.index_switch
func.func @main(%i: tensor<i32>) -> (tensor<i32>, tensor<i32>) {
  %0 = "stablehlo.case"(%i) ({
    %a = stablehlo.negate %i : tensor<i32>
    stablehlo.return %a : tensor<i32>
  }, {
    stablehlo.return %i : tensor<i32>
  }) : (tensor<i32>) -> tensor<i32>
  %1 = "stablehlo.case"(%i) ({
    %a = stablehlo.popcnt %i : tensor<i32>
    stablehlo.return %a : tensor<i32>
  }, {
    stablehlo.return %i : tensor<i32>
  }) : (tensor<i32>) -> tensor<i32>
  return %0, %1 : tensor<i32>, tensor<i32>
}
