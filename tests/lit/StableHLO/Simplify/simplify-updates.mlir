// RUN: plait-opt %s --stablehlo-simplify | FileCheck %s

!v = tensor<1000xf32>
!w = tensor<2xf32>
!i = tensor<i32>
!b = tensor<i1>

// CHECK-LABEL: @a_sum_touches_only_the_window
// CHECK: %[[OLD:.*]] = stablehlo.dynamic_slice %[[X:.*]], %arg2
// CHECK-NEXT: %[[SUM:.*]] = stablehlo.add %arg1, %[[OLD]] : tensor<2xf32>
// CHECK-NEXT: %[[NEW:.*]] = stablehlo.dynamic_update_slice %[[X]], %[[SUM]], %arg2
// CHECK-NEXT: stablehlo.return %[[NEW]]
func.func @a_sum_touches_only_the_window(%start: !v, %part: !w, %at: !i, %more: !b) -> !v {
  %zeros = stablehlo.constant dense<0.0> : !v
  %0 = stablehlo.while(%x = %start) : !v cond {
    stablehlo.return %more : !b
  } do {
    %sparse = stablehlo.dynamic_update_slice %zeros, %part, %at : (!v, !w, !i) -> !v
    %sum = stablehlo.add %x, %sparse : !v
    stablehlo.return %sum : !v
  }
  return %0 : !v
}

// CHECK-LABEL: @so_does_a_choice
// CHECK: %[[CHOSEN:.*]] = stablehlo.select {{.*}} tensor<2xf32>
// CHECK-NEXT: %[[NEW:.*]] = stablehlo.dynamic_update_slice %{{.*}}, %[[CHOSEN]], %arg2
// CHECK-NEXT: stablehlo.return %[[NEW]]
func.func @so_does_a_choice(%start: !v, %part: !w, %at: !i, %more: !b) -> !v {
  %0 = stablehlo.while(%x = %start) : !v cond {
    stablehlo.return %more : !b
  } do {
    %new = stablehlo.dynamic_update_slice %x, %part, %at : (!v, !w, !i) -> !v
    %chosen = stablehlo.select %more, %new, %x : !b, !v
    stablehlo.return %chosen : !v
  }
  return %0 : !v
}

// CHECK-LABEL: @outside_a_loop_a_sum_stays_exact
// CHECK: stablehlo.add {{.*}} : tensor<1000xf32>
func.func @outside_a_loop_a_sum_stays_exact(%x: !v, %part: !w, %at: !i) -> !v {
  %zeros = stablehlo.constant dense<0.0> : !v
  %sparse = stablehlo.dynamic_update_slice %zeros, %part, %at : (!v, !w, !i) -> !v
  %sum = stablehlo.add %x, %sparse : !v
  return %sum : !v
}

// CHECK-LABEL: @a_short_loop_is_unrolled
// CHECK-NOT: stablehlo.while
// CHECK-COUNT-3: stablehlo.multiply
// CHECK-NEXT: return
func.func @a_short_loop_is_unrolled(%start: !w) -> !w {
  %zero = stablehlo.constant dense<0> : !i
  %one = stablehlo.constant dense<1> : !i
  %three = stablehlo.constant dense<3> : !i
  %0:2 = stablehlo.while(%i = %zero, %x = %start) : !i, !w cond {
    %more = stablehlo.compare LT, %i, %three : (!i, !i) -> !b
    stablehlo.return %more : !b
  } do {
    %next = stablehlo.add %i, %one : !i
    %square = stablehlo.multiply %x, %x : !w
    stablehlo.return %next, %square : !i, !w
  }
  return %0#1 : !w
}

// CHECK-LABEL: @a_counter_needs_no_wrapping
// CHECK: } do {
// CHECK-NOT: stablehlo.select
// CHECK: stablehlo.dynamic_update_slice
func.func @a_counter_needs_no_wrapping(%start: !v, %part: !w, %n: !i) -> !v {
  %zero = stablehlo.constant dense<0> : !i
  %one = stablehlo.constant dense<1> : !i
  %0:2 = stablehlo.while(%i = %zero, %x = %start) : !i, !v cond {
    %more = stablehlo.compare LT, %i, %n : (!i, !i) -> !b
    stablehlo.return %more : !b
  } do {
    %next = stablehlo.add %i, %one : !i
    %negative = stablehlo.compare LT, %next, %zero : (!i, !i) -> !b
    %at = stablehlo.select %negative, %n, %next : !b, !i
    %new = stablehlo.dynamic_update_slice %x, %part, %at : (!v, !w, !i) -> !v
    stablehlo.return %next, %new : !i, !v
  }
  return %0#1 : !v
}

// CHECK-LABEL: @only_a_window_that_stays_inside_needs_no_clamp
// CHECK: } do {
// CHECK: stablehlo.dynamic_slice {{.*}} {plait.in_bounds = array<i64: 0>}
// CHECK-NOT: plait.in_bounds
// CHECK: stablehlo.dynamic_update_slice
// CHECK-NOT: plait.in_bounds
// CHECK: stablehlo.return
func.func @only_a_window_that_stays_inside_needs_no_clamp(%start: tensor<21xf32>, %y: tensor<21xf32>) -> tensor<21xf32> {
  %zero = stablehlo.constant dense<0> : !i
  %one = stablehlo.constant dense<1> : !i
  %limit = stablehlo.constant dense<20> : !i
  %0:2 = stablehlo.while(%i = %zero, %x = %start) : !i, tensor<21xf32> cond {
    %more = stablehlo.compare LT, %i, %limit : (!i, !i) -> !b
    stablehlo.return %more : !b
  } do {
    %next = stablehlo.add %i, %one : !i
    %part = stablehlo.dynamic_slice %y, %i, sizes = [2] : (tensor<21xf32>, !i) -> tensor<2xf32>
    %new = stablehlo.dynamic_update_slice %x, %part, %next : (tensor<21xf32>, tensor<2xf32>, !i) -> tensor<21xf32>
    stablehlo.return %next, %new : !i, tensor<21xf32>
  }
  return %0#1 : tensor<21xf32>
}

// CHECK-LABEL: @one_value_stacked_twice
// CHECK: %[[STACK:.*]] = stablehlo.while
// CHECK: return %[[STACK]], %[[STACK]]
func.func @one_value_stacked_twice(%start: !v, %x: tensor<1xf32>, %i: tensor<i32>, %more: tensor<i1>) -> (!v, !v) {
  %0:2 = stablehlo.while(%a = %start, %b = %start) : !v, !v cond {
    stablehlo.return %more : tensor<i1>
  } do {
    %1 = stablehlo.dynamic_update_slice %a, %x, %i : (!v, tensor<1xf32>, tensor<i32>) -> !v
    %2 = stablehlo.dynamic_update_slice %b, %x, %i : (!v, tensor<1xf32>, tensor<i32>) -> !v
    stablehlo.return %1, %2 : !v, !v
  }
  return %0#0, %0#1 : !v, !v
}
