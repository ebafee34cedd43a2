// RUN: plait-opt %s --stablehlo-convert-mixed-ops --stablehlo-apply-ranges=annotate | FileCheck %s

!x = tensor<3x?x?xf32, #stablehlo.bounds<?, 16, ?>>
!n = tensor<?xf32, #plait.sizes<[2*n]>>

module attributes {plait.symbols = [
    #plait.symbol<"n", min = 2, typical = 4, max = 9, argument = 0, dimension = 0>]} {
  // CHECK-LABEL: @constant_declared_or_any
  // CHECK: dim = 0 {range = array<i64: 3, 3>}
  // CHECK: dim = 1 {range = array<i64: 0, 16>}
  // CHECK: dim = 2 {range = array<i64: 0, 2147483647>}
  // CHECK: dim = 0 {range = array<i64: 4, 18>}
  // CHECK: plait.size <n + 1> {range = array<i64: 3, 10>}
  // CHECK: plait.size <n - 9> {range = array<i64: 0, 255>}
  func.func @constant_declared_or_any(%x: !x, %y: !n) {
    %0 = stablehlo.get_dimension_size %x, dim = 0 : (!x) -> tensor<i32>
    %1 = stablehlo.get_dimension_size %x, dim = 1 : (!x) -> tensor<i32>
    %2 = stablehlo.get_dimension_size %x, dim = 2 : (!x) -> tensor<i32>
    %3 = stablehlo.get_dimension_size %y, dim = 0 : (!n) -> tensor<i32>
    %4 = plait.size <n + 1> : tensor<i32>
    %5 = plait.size <n - 9> : tensor<ui8>
    return
  }

  // CHECK-LABEL: @tensor_dim
  // CHECK: stablehlo.convert {{.*}} {range = array<i64: 0, 16>}
  func.func @tensor_dim(%x: !x) -> index {
    %one = arith.constant 1 : index
    %0 = tensor.dim %x, %one : !x
    return %0 : index
  }

  // CHECK-LABEL: @union_over_the_dimensions_that_it_can_name
  // CHECK: stablehlo.dynamic_slice {{.*}} {range = array<i64: 3, 7>}
  // CHECK: stablehlo.dynamic_slice {{.*}} {range = array<i64: 0, 2147483647>}
  func.func @union_over_the_dimensions_that_it_can_name(%x: tensor<3x7x?xf32>, %bit: i1, %any: index)
      -> (index, index) {
    %zero = arith.constant 0 : index
    %one = arith.constant 1 : index
    %either = arith.select %bit, %zero, %one : index
    %0 = tensor.dim %x, %either : tensor<3x7x?xf32>
    %1 = tensor.dim %x, %any : tensor<3x7x?xf32>
    return %0, %1 : index, index
  }
}
