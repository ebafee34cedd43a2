// RUN: plait-opt %s --split-input-file --executor-lay-out-data --executor-from-plan \
// RUN:   | FileCheck %s --implicit-check-not=plan. --implicit-check-not=func.func

!n = tensor<?xi8, #plait.sizes<[n]>>
!w = tensor<2xi8>

// The backend's module is dissolved.
// CHECK-NOT: module @cpu
// CHECK: llvm.func @map0

// CHECK-LABEL: executor.func @entry.main
// CHECK-DAG: %[[X:.*]] = executor.argument 0
// CHECK-DAG: %[[TEMPORARY:.*]] = executor.scratch[%c64_i64]
// CHECK: executor.call @cpu.cluster0(%[[X]], %[[TEMPORARY]])
// CHECK-DAG: %[[RESULT:.*]] = executor.argument 1
// CHECK-DAG: %[[N:.*]] = executor.symbol 0
// CHECK: executor.copy %[[N]] bytes from %[[TEMPORARY]] to %[[RESULT]]

// CHECK: executor.export "main" = "entry.main"
// CHECK-SAME: argument_names = ["x"], {{.*}}scratch = #plait.size<n + 64>
// CHECK-SAME: targets = ["cpu"]

// Constants lie in the order of their first use, each once.
// CHECK-LABEL: executor.func @cpu.cluster0
// CHECK: executor.data @weights[0]
// CHECK: executor.data @weights[64]
// CHECK: executor.data @weights[0]
// CHECK: executor.call @map0({{.*}} {kernel = 0 : i32}

// CHECK: executor.kernel "map0" "a summary"
// CHECK: executor.segment @weights size 128 align 64 at [0, 64] [dense<[3, 4]> : tensor<2xi8>, dense<[1, 2]> : tensor<2xi8>]
module attributes {plait.symbols = [#plait.symbol<"n", min = 1, typical = 8, argument = 0, dimension = 0>]} {
  func.func @main(%x: !n {plait.name = "x"}) -> !n attributes {plan.scratch = #plait.size<n + 64>} {
    %0 = plan.call @cpu::@cluster0(%x) {plan.places = [#plan.place<scratch, 64>]} : (!n) -> !n
    %1 = plan.copy %0 {plan.places = [#plan.place<result, 0>]} : !n
    return %1 : !n
  }

  module @cpu {
    func.func @cluster0(%x: !n) -> !n attributes {plan.scratch = #plait.size<0>} {
      %a = plan.constant dense<[1, 2]> : !w
      %b = plan.constant dense<[3, 4]> : !w
      %view = plan.view %b : !w to tensor<2x1xi8>
      %0 = plan.call @map0(%b, %a, %view) {plan.places = [#plan.place<result, 0>]}
          : (!w, !w, tensor<2x1xi8>) -> !n
      return %0 : !n
    }
    llvm.func @map0(!llvm.ptr, !llvm.ptr, !llvm.ptr, !llvm.ptr) -> i32
        attributes {kernel.summary = "a summary"}
  }
}

// -----

!b = tensor<i1>

// Loops and branches carry nothing, since their values stay in buffers.
// CHECK-LABEL: executor.func @entry.control
// CHECK: scf.while : () -> () {
// CHECK-NEXT: %[[MORE:.*]] = executor.load %{{.*}} : i1
// CHECK-NEXT: scf.condition(%[[MORE]])
// CHECK: executor.poll
// CHECK: %[[WHICH:.*]] = executor.load %{{.*}} : i32
// CHECK-NEXT: %[[INDEX:.*]] = arith.index_cast %[[WHICH]]
// CHECK: {{^ *}}scf.index_switch %[[INDEX]]
// CHECK: executor.copy
// CHECK-NOT: executor.segment
func.func @control(%x: !b, %y: !b, %i: tensor<i32>) -> !b attributes {plan.scratch = #plait.size<0>} {
  %first = plan.copy %x {plan.places = [#plan.place<result, 0>]} : !b
  %0 = scf.while (%flag = %first) : (!b) -> !b {
    %more = tensor.extract %flag[] : !b
    scf.condition(%more) %flag : !b
  } do {
  ^bb0(%flag: !b):
    %which = tensor.extract %i[] : tensor<i32>
    %index = arith.index_cast %which : i32 to index
    %1 = plan.switch %index() [] {plan.places = [#plan.place<result, 0>]} : () -> !b {
      %2 = plan.copy %y {plan.places = [#plan.place<result, 0>]} : !b
      plan.yield %2 : !b
    }
    scf.yield %1 : !b
  } attributes {plan.places = [#plan.place<result, 0>]}
  return %0 : !b
}

// -----

// CHECK: llvm.func @log
// CHECK-NOT: llvm.func @log
module {
  module @host { llvm.func @log(f64) -> f64 }
  module @cpu { llvm.func @log(f64) -> f64 }
}
