// RUN: split-file %s %t
// RUN: plait-opt --import %t/plan --stablehlo-infer-sizes | FileCheck %s --check-prefix=PLAN
// RUN: plait-opt --import %t/tensorrt --stablehlo-infer-sizes | FileCheck %s --check-prefix=TENSORRT
// RUN: plait-opt --import %t/type --stablehlo-infer-sizes | FileCheck %s --check-prefix=TYPE
// RUN: plait-opt --import %t/type --stablehlo-infer-sizes='bounds=arg0.0*arg0.1=1..12..20' \
// RUN:   | FileCheck %s --check-prefix=PRODUCT

// PLAN: #plait.symbol<"arg1", min = 2, typical = 4, max = 9, argument = 1, dimension = 0, origin = element>
// PLAN-SAME: #plait.symbol<"arg0.0", min = 1, typical = 6, max = 32, argument = 0, dimension = 0>
// PLAN: stablehlo.iota dim = 0 : tensor<?xi32, #plait.sizes<[arg1]>>
//--- plan
func.func @main(
    %x: tensor<?x64xf32> {plan.shape_bounds = #plan.bounds<shape, [1, 64], [32, 64]>},
    %n: tensor<1xi32> {plan.value_bounds =
        #plan.bounds<value, dense<[2]> : tensor<1xi32>, dense<[9]> : tensor<1xi32>>},
    %y: tensor<f32> {plan.shape_bounds = #plan.bounds<none>}) -> tensor<?xi32> {
  %0 = stablehlo.dynamic_iota %n, dim = 0 : (tensor<1xi32>) -> tensor<?xi32>
  return %0 : tensor<?xi32>
}

// TENSORRT: #plait.symbol<"arg1.0", min = -1, typical = 0, max = 1, argument = 1, dimension = 0, origin = element>
// TENSORRT-SAME: #plait.symbol<"arg1.1", min = 2, typical = 3, max = 9, argument = 1, dimension = 1, origin = element>
// TENSORRT-SAME: #plait.symbol<"batch", min = 1, typical = 8, max = 32, argument = 0, dimension = 0>
//--- tensorrt
func.func @main(
    %x: tensor<?x64xf32> {
        tensorrt.shape_profile = #tensorrt.shape_profile<min = [1, 64], opt = [8, 64], max = [32, 64]>,
        tensorrt.dimension_names = {"0" = "batch", "1" = "features"}},
    %n: tensor<2xi64> {
        tensorrt.value_bounds = #tensorrt.shape_profile<min = [-1, 2], opt = [0, 3], max = [1, 9]>}) {
  return
}

// TYPE: #plait.symbol<"arg0.0", min = 0, typical = 4, max = 16,
// TYPE-SAME: #plait.symbol<"arg0.1", min = 0, typical = 128, argument
// PRODUCT: #plait.constraint<-arg0.0*arg0.1 + 20, "arg0.0*arg0.1 = {0} is outside its bound 1..20"
// PRODUCT-SAME: #plait.symbol<"arg0.0", min = 0, typical = 3, max = 16,
// PRODUCT-SAME: #plait.symbol<"arg0.1", min = 0, typical = 4, max = 20,
//--- type
func.func @main(%x: tensor<?x?xf32, #stablehlo.bounds<16, ?>>) {
  return
}
