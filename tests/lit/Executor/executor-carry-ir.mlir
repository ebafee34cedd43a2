// RUN: plait-opt %s --split-input-file --executor-carry-ir | FileCheck %s

// The text keeps the constant's place, and the module keeps its data.
// CHECK-LABEL: func.func @with_a_symbol
// CHECK-SAME: executor.carried_ir = "module attributes {executor.data = [],
// CHECK-SAME: plan.constant {executor.offset = 0 : i64} dense<0> : tensor<2xi8>
// CHECK-NEXT: plan.constant {executor.offset = 0 : i64} dense<[1, 2]>
module attributes {executor.data = [dense<[1, 2]> : tensor<2xi8>],
                   plait.symbols = [#plait.symbol<"n", min = 1, typical = 8, argument = 0, dimension = 0>]} {
  func.func @with_a_symbol(%x: tensor<?xf32, #plait.sizes<[n]>>) -> tensor<2xi8> {
    %0 = plan.constant {executor.offset = 0} dense<[1, 2]> : tensor<2xi8>
    return %0 : tensor<2xi8>
  }
}

// -----

// CHECK-LABEL: func.func @without_symbols
// CHECK-NOT: executor.carried_ir
func.func @without_symbols(%x: tensor<4xf32>) -> tensor<4xf32> {
  return %x : tensor<4xf32>
}
