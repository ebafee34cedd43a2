// RUN: plait-opt %s --stablehlo-fix-sizes=sizes=n=8 | FileCheck %s
// RUN: not plait-opt %s --stablehlo-fix-sizes=sizes=n 2>&1 | FileCheck %s --check-prefix=BAD

// CHECK: #plait.symbol<"n", min = 8, typical = 8, max = 8,
// CHECK: stablehlo.slice %arg0 [0:7, 0:m] : (tensor<8x?xf32, #plait.sizes<[8, m]>>)
// CHECK: stablehlo.constant dense<9> : tensor<i32>
// BAD: error: 'n' is not NAME=VALUE
!x = tensor<?x?xf32, #plait.sizes<[n, m]>>
!y = tensor<?x?xf32, #plait.sizes<[n - 1, m]>>
module attributes {plait.symbols = [
    #plait.symbol<"n", min = 1, typical = 4, argument = 0, dimension = 0>,
    #plait.symbol<"m", min = 1, typical = 4, argument = 0, dimension = 1>]} {
  func.func @main(%x: !x) -> (!y, tensor<i32>) {
    %0 = stablehlo.slice %x [0:n - 1, 0:m] : (!x) -> !y
    %1 = plait.size <n + 1> : tensor<i32>
    return %0, %1 : !y, tensor<i32>
  }
}
