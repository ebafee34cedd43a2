// RUN: plait-opt %s --plan-insert-copies | FileCheck %s

!v = tensor<4xf32>

func.func private @make() -> !v attributes {plan.scratch = #plait.size<0>}
func.func private @read(!v) -> !v attributes {plan.scratch = #plait.size<0>}
func.func private @update(!v) -> (!v {plan.overwrites = 0})
    attributes {plan.scratch = #plait.size<0>}
func.func private @update_with(!v, !v) -> (!v {plan.overwrites = 0})
    attributes {plan.scratch = #plait.size<0>}

// CHECK-LABEL: @a_dead_value_is_overwritten
// CHECK-NOT: plan.copy
// CHECK: return
func.func @a_dead_value_is_overwritten() -> (!v, !v) {
  %0 = plan.call @make() : () -> !v
  %1 = plan.call @read(%0) : (!v) -> !v
  %2 = plan.call @update(%0) : (!v) -> !v
  return %1, %2 : !v, !v
}

// CHECK-LABEL: @arguments_and_constants_are_never_written
// CHECK-NEXT: %[[X:.*]] = plan.copy %arg0
// CHECK-NEXT: plan.call @update(%[[X]])
// CHECK-NEXT: %[[DATA:.*]] = plan.constant
// CHECK-NEXT: %[[W:.*]] = plan.copy %[[DATA]]
// CHECK-NEXT: plan.call @update(%[[W]])
// CHECK-NEXT: return
func.func @arguments_and_constants_are_never_written(%x: !v) -> (!v, !v) {
  %0 = plan.call @update(%x) : (!v) -> !v
  %w = plan.constant dense<[1.0, 2.0, 3.0, 4.0]> : !v
  %1 = plan.call @update(%w) : (!v) -> !v
  return %0, %1 : !v, !v
}

// CHECK-LABEL: @an_update_waits_for_reads
// CHECK-NEXT: plan.call @make
// CHECK-NEXT: plan.call @read
// CHECK-NEXT: plan.call @update
// CHECK-NEXT: return
func.func @an_update_waits_for_reads() -> (!v, !v) {
  %0 = plan.call @make() : () -> !v
  %1 = plan.call @update(%0) : (!v) -> !v
  %2 = plan.call @read(%0) : (!v) -> !v
  return %1, %2 : !v, !v
}

// CHECK-LABEL: @one_of_two_that_wait_for_each_other_copies
// CHECK-COUNT-2: plan.call @make
// CHECK-NEXT: %[[COPY:.*]] = plan.copy
// CHECK-NEXT: plan.call @update_with(%[[COPY]],
// CHECK-NEXT: plan.call @update_with
// CHECK-NEXT: return
func.func @one_of_two_that_wait_for_each_other_copies() -> (!v, !v) {
  %a = plan.call @make() : () -> !v
  %b = plan.call @make() : () -> !v
  %0 = plan.call @update_with(%a, %b) : (!v, !v) -> !v
  %1 = plan.call @update_with(%b, %a) : (!v, !v) -> !v
  return %0, %1 : !v, !v
}

// CHECK-LABEL: @an_update_that_reads_its_own_operand
// CHECK-NEXT: %[[OLD:.*]] = plan.call @make
// CHECK-NEXT: %[[COPY:.*]] = plan.copy %[[OLD]]
// CHECK-NEXT: plan.call @update_with(%[[COPY]], %[[OLD]])
func.func @an_update_that_reads_its_own_operand() -> !v {
  %0 = plan.call @make() : () -> !v
  %1 = plan.call @update_with(%0, %0) : (!v, !v) -> !v
  return %1 : !v
}

// CHECK-LABEL: @a_view_keeps_the_old_value_alive
// CHECK: %[[COPY:.*]] = plan.copy
// CHECK-NEXT: plan.call @update(%[[COPY]])
// CHECK-NEXT: return
func.func @a_view_keeps_the_old_value_alive() -> (!v, tensor<2x2xf32>) {
  %0 = plan.call @make() : () -> !v
  %view = plan.view %0 : !v to tensor<2x2xf32>
  %1 = plan.call @update(%0) : (!v) -> !v
  return %1, %view : !v, tensor<2x2xf32>
}

// CHECK-LABEL: @each_result_has_a_buffer_of_its_own
// CHECK-NEXT: %[[NEW:.*]] = plan.call @make
// CHECK-NEXT: %[[AGAIN:.*]] = plan.copy %[[NEW]]
// CHECK-NEXT: %[[X:.*]] = plan.copy %arg0
// CHECK-NEXT: return %[[NEW]], %[[AGAIN]], %[[X]]
func.func @each_result_has_a_buffer_of_its_own(%x: !v) -> (!v, !v, !v) {
  %0 = plan.call @make() : () -> !v
  return %0, %0, %x : !v, !v, !v
}

// Of the three carried values, one is updated in place, one is made after its
// old contents are dead, and one is made from them and so needs another buffer.
// CHECK-LABEL: @carried_values
// CHECK: } do {
// CHECK-NEXT: ^bb0
// CHECK-NEXT: %[[A:.*]] = plan.call @update_with
// CHECK-NEXT: %[[B:.*]] = plan.call @make
// CHECK-NEXT: %[[C:.*]] = plan.call @read
// CHECK-NEXT: %[[COPY:.*]] = plan.copy %[[C]]
// CHECK-NEXT: scf.yield %[[A]], %[[B]], %[[COPY]]
func.func @carried_values(%x: !v, %more: i1) -> !v {
  %0:3 = scf.while (%a = %x, %b = %x, %c = %x) : (!v, !v, !v) -> (!v, !v, !v) {
    scf.condition(%more) %a, %b, %c : !v, !v, !v
  } do {
  ^bb0(%a: !v, %b: !v, %c: !v):
    %1 = plan.call @update_with(%a, %b) : (!v, !v) -> !v
    %2 = plan.call @make() : () -> !v
    %3 = plan.call @read(%c) : (!v) -> !v
    scf.yield %1, %2, %3 : !v, !v, !v
  }
  return %0#0 : !v
}

// CHECK-LABEL: @swapped_values_are_set_aside_first
// CHECK: ^bb0(%[[A:.*]]: tensor<4xf32>, %[[B:.*]]: tensor<4xf32>):
// CHECK-NEXT: %[[OLD_B:.*]] = plan.copy %[[B]]
// CHECK-NEXT: %[[OLD_A:.*]] = plan.copy %[[A]]
// CHECK-NEXT: %[[NEW_A:.*]] = plan.copy %[[OLD_B]]
// CHECK-NEXT: %[[NEW_B:.*]] = plan.copy %[[OLD_A]]
// CHECK-NEXT: scf.yield %[[NEW_A]], %[[NEW_B]]
func.func @swapped_values_are_set_aside_first(%x: !v, %y: !v, %more: i1) -> !v {
  %0:2 = scf.while (%a = %x, %b = %y) : (!v, !v) -> (!v, !v) {
    scf.condition(%more) %a, %b : !v, !v
  } do {
  ^bb0(%a: !v, %b: !v):
    scf.yield %b, %a : !v, !v
  }
  return %0#0 : !v
}

// The loop starts from a copy, and each trip needs the captured value again.
// CHECK-LABEL: @a_captured_value_is_never_written
// CHECK-NEXT: %[[OUTER:.*]] = plan.call @make
// CHECK-NEXT: %[[FIRST:.*]] = plan.copy %[[OUTER]]
// CHECK-NEXT: scf.while (%{{.*}} = %[[FIRST]])
// CHECK:        %[[COPY:.*]] = plan.copy %[[OUTER]]
// CHECK-NEXT:   plan.call @update(%[[COPY]])
// CHECK-NEXT:   scf.yield
func.func @a_captured_value_is_never_written(%more: i1) -> !v {
  %outer = plan.call @make() : () -> !v
  %0 = scf.while (%a = %outer) : (!v) -> !v {
    scf.condition(%more) %a : !v
  } do {
  ^bb0(%a: !v):
    %1 = plan.call @update(%outer) : (!v) -> !v
    scf.yield %1 : !v
  }
  return %0 : !v
}

// CHECK-LABEL: @a_branch_copies_only_what_it_passes_on
// CHECK: plan.switch %arg1() [0]
// CHECK-NEXT: plan.copy %arg0
// CHECK-NEXT: plan.yield
// CHECK-NEXT: }, {
// CHECK-NEXT: plan.call @read
// CHECK-NEXT: plan.yield
func.func @a_branch_copies_only_what_it_passes_on(%x: !v, %which: index) -> !v {
  %0 = scf.index_switch %which -> !v
  case 0 {
    %1 = plan.call @read(%x) : (!v) -> !v
    scf.yield %1 : !v
  }
  default {
    scf.yield %x : !v
  }
  return %0 : !v
}

// CHECK-LABEL: @a_cluster_leaves_the_copy_to_its_caller
// CHECK-NEXT: %[[COPY:.*]] = plan.copy %arg1
// CHECK-NEXT: plan.call @backend::@cluster(%arg0, %[[COPY]])
func.func @a_cluster_leaves_the_copy_to_its_caller(%x: !v, %y: !v) -> !v {
  %0 = plan.call @backend::@cluster(%x, %y) : (!v, !v) -> !v
  return %0 : !v
}

// CHECK: func.func @cluster({{.*}}) -> (tensor<4xf32> {plan.overwrites = 1 : i64})
// CHECK-NEXT: plan.call @kernel(%arg1, %arg0)
// CHECK-NEXT: return
module @backend {
  func.func private @kernel(!v, !v) -> (!v {plan.overwrites = 0})
      attributes {plan.scratch = #plait.size<0>}
  func.func @cluster(%x: !v, %y: !v) -> !v {
    %0 = plan.call @kernel(%y, %x) : (!v, !v) -> !v
    return %0 : !v
  }
}

// CHECK-LABEL: @a_branch_updates_in_place
// CHECK-NOT: plan.copy
// CHECK: plan.switch %arg0(%{{.*}}) [0]
// CHECK-NOT: plan.copy
// CHECK: return
func.func @a_branch_updates_in_place(%which: index) -> !v {
  %x = plan.call @make() : () -> !v
  %0 = scf.index_switch %which -> !v
  case 0 {
    %1 = plan.call @update(%x) : (!v) -> !v
    scf.yield %1 : !v
  }
  default {
    scf.yield %x : !v
  }
  return %0 : !v
}

!big = tensor<4096xf32>

// CHECK-LABEL: @a_step_that_has_done_with_the_old_value_takes_its_buffer
// CHECK: %[[NEXT:.*]]:2 = plan.call @steps::@step
// CHECK-NEXT: %[[SWAPPED:.*]] = plan.copy %[[NEXT]]#1, swaps
// CHECK-NEXT: scf.yield %[[NEXT]]#0, %[[SWAPPED]]
func.func @a_step_that_has_done_with_the_old_value_takes_its_buffer(%go: i1, %x: !big) -> !big {
  %0:2 = scf.while (%a = %x, %b = %x) : (!big, !big) -> (!big, !big) {
    scf.condition(%go) %a, %b : !big, !big
  } do {
  ^bb0(%a: !big, %b: !big):
    %next:2 = plan.call @steps::@step(%a, %b) : (!big, !big) -> (!big, !big)
    scf.yield %next#0, %next#1 : !big, !big
  }
  return %0#0 : !big
}

// CHECK: func.func @step({{.*}}) -> (tensor<4096xf32> {plan.overwrites = 0 : i64}, tensor<4096xf32>)
// CHECK-NOT: plan.copy
module @steps {
  func.func private @kernel(!big) -> !big attributes {plan.scratch = #plait.size<0>}
  func.func @step(%a: !big, %b: !big) -> (!big, !big) {
    %0 = plan.call @kernel(%a) : (!big) -> !big
    %1 = plan.call @kernel(%0) : (!big) -> !big
    %2 = plan.call @kernel(%b) : (!big) -> !big
    return %1, %2 : !big, !big
  }
}
