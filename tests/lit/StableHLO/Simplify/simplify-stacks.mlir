// RUN: sed s/TRIPS/50/ %s | plait-opt --stablehlo-simplify | FileCheck %s
// RUN: sed s/TRIPS/49/ %s | plait-opt --stablehlo-simplify | FileCheck %s --check-prefix=PARTIAL

!i = tensor<i32>
!row = tensor<1x8xf32>
!stack = tensor<50x8xf32>

// CHECK: %[[LOOP:.*]]:2 = stablehlo.while
// CHECK: %[[ROW:.*]] = stablehlo.dynamic_slice %[[LOOP]]#1
// CHECK: %[[SLOPE:.*]] = stablehlo.multiply %[[ROW]], %[[ROW]]
// CHECK: return %[[ROW]], %[[SLOPE]]

// A row that no trip writes does not follow the formula.
// PARTIAL: :3 = stablehlo.while
func.func @main(%x: !stack, %other: !stack, %k: !i) -> (!row, !row) {
  %zero = stablehlo.constant dense<0> : !i
  %one = stablehlo.constant dense<1> : !i
  %trips = stablehlo.constant dense<TRIPS> : !i
  %0:3 = stablehlo.while(%i = %zero, %values = %x, %slopes = %other) : !i, !stack, !stack
  cond {
    %more = stablehlo.compare LT, %i, %trips : (!i, !i) -> tensor<i1>
    stablehlo.return %more : tensor<i1>
  } do {
    %input = stablehlo.dynamic_slice %x, %i, %zero, sizes = [1, 8] : (!stack, !i, !i) -> !row
    %value = stablehlo.tanh %input : !row
    %slope = stablehlo.multiply %value, %value : !row
    %a = stablehlo.dynamic_update_slice %values, %value, %i, %zero : (!stack, !row, !i, !i) -> !stack
    %b = stablehlo.dynamic_update_slice %slopes, %slope, %i, %zero : (!stack, !row, !i, !i) -> !stack
    %j = stablehlo.add %i, %one : !i
    stablehlo.return %j, %a, %b : !i, !stack, !stack
  }
  %1 = stablehlo.dynamic_slice %0#1, %k, %zero, sizes = [1, 8] : (!stack, !i, !i) -> !row
  %2 = stablehlo.dynamic_slice %0#2, %k, %zero, sizes = [1, 8] : (!stack, !i, !i) -> !row
  return %1, %2 : !row, !row
}
