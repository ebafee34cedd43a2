// RUN: plait-opt %s --plan-insert-transfers | FileCheck %s
// RUN: plait-opt %s --plan-insert-transfers --plan-insert-copies --plan-assign-buffers \
// RUN:   | FileCheck %s --check-prefix=ARENAS

!v = tensor<16xf32>

// CHECK-LABEL: @moves_once
// CHECK-SAME: (%arg0: tensor<16xf32> {plan.on_device}, %arg1: tensor<16xf32>)
// CHECK-SAME: -> (tensor<16xf32> {plan.on_device}, tensor<16xf32>)
// CHECK-NEXT: %[[UP:.*]] = plan.transfer %arg1 to device
// CHECK-NEXT: %[[A:.*]] = plan.call @cuda::@f(%arg0, %[[UP]])
// CHECK-NEXT: %[[DOWN:.*]] = plan.transfer %[[A]] to host
// CHECK-NEXT: %[[B:.*]] = plan.call @cpu::@f(%[[DOWN]], %arg1)
// CHECK-NEXT: %[[C:.*]] = plan.call @cpu::@f(%[[DOWN]], %[[B]])
// CHECK-NEXT: return %[[A]], %[[C]]
// ARENAS-LABEL: @moves_once
// ARENAS-SAME: plan.device_scratch = #plait.size<64>, plan.pinned_scratch = #plait.size<64>,
// ARENAS-SAME: plan.scratch = #plait.size<128>
// ARENAS-NEXT: plan.transfer {{.*}}place<device_scratch, 0>
// ARENAS: plan.transfer {{.*}}place<pinned_scratch, 0>
// ARENAS-NEXT: plan.call {{.*}}place<scratch, 64>
func.func @moves_once(%x: !v, %both: !v) -> (!v, !v) {
  %0 = plan.call @cuda::@f(%x, %both) : (!v, !v) -> !v
  %1 = plan.call @cpu::@f(%0, %both) : (!v, !v) -> !v
  %2 = plan.call @cpu::@f(%0, %1) : (!v, !v) -> !v
  return %0, %2 : !v, !v
}

// CHECK-LABEL: @nothing_moves_in_a_loop
// CHECK: plan.call @cpu
// CHECK-NEXT: plan.transfer
// CHECK-NEXT: scf.while
// CHECK-NOT: plan.transfer
// CHECK: return
func.func @nothing_moves_in_a_loop(%go: i1, %x: !v) -> !v {
  %first = plan.call @cpu::@f(%x, %x) : (!v, !v) -> !v
  %0 = scf.while (%y = %first) : (!v) -> !v {
    scf.condition(%go) %y : !v
  } do {
  ^bb0(%y: !v):
    %next = plan.call @cuda::@f(%y, %first) : (!v, !v) -> !v
    scf.yield %next : !v
  }
  return %0 : !v
}

// CHECK-LABEL: @only_its_branch_waits
// CHECK: case 0
// CHECK-NEXT: plan.transfer %{{.*}} to host
func.func @only_its_branch_waits(%which: index, %x: !v, %other: !v) -> !v {
  %0 = plan.call @cuda::@f(%x, %x) : (!v, !v) -> !v
  %1 = scf.index_switch %which -> !v
  case 0 {
    %2 = plan.call @cpu::@f(%0, %0) : (!v, !v) -> !v
    scf.yield %2 : !v
  }
  default {
    scf.yield %other : !v
  }
  return %1 : !v
}

// CHECK-LABEL: @state_lies_where_it_is_computed
// CHECK-SAME: (%arg0: tensor<16xf32> {plan.on_device}, %arg1: tensor<16xf32>)
// CHECK-NEXT: plan.transfer %arg1 to device
// CHECK-NEXT: plan.call @cuda
// CHECK-NEXT: plan.transfer %{{.*}} to host
// CHECK-NEXT: plan.call @cpu
// CHECK-NEXT: return
func.func @state_lies_where_it_is_computed(%x: !v, %y: !v)
    -> (!v {plan.overwrites = 0}, !v {plan.overwrites = 1}) {
  %0 = plan.call @cuda::@f(%x, %y) : (!v, !v) -> !v
  %1 = plan.call @cpu::@f(%0, %0) : (!v, !v) -> !v
  return %0, %1 : !v, !v
}

module @cuda attributes {plan.backend = #cuda.backend} {
  func.func private @f(!v, !v) -> !v attributes {plan.scratch = #plait.size<0>}
}
module @cpu attributes {plan.backend = #cpu.backend} {
  func.func private @f(!v, !v) -> !v attributes {plan.scratch = #plait.size<0>}
}
