// RUN: plait-opt %s --stablehlo-to-executable="cpu=x86-64-v3" | FileCheck %s --check-prefixes=CHECK,TUNED
// RUN: plait-opt %s --stablehlo-to-executable="cpu=x86-64-v4" | FileCheck %s --check-prefixes=CHECK,TUNED
// RUN: plait-opt %s --stablehlo-to-executable="opt-level=0" | FileCheck %s --check-prefixes=CHECK,PLAIN

// Each stage also runs alone, on the text that the one before it printed.
// RUN: plait-opt %s --executor-select-processor | plait-opt --stablehlo-inline \
// RUN:   | plait-opt --stablehlo-infer-sizes | plait-opt --stablehlo-verify-sizes \
// RUN:   | plait-opt --stablehlo-simplify | plait-opt --stablehlo-expand-windows \
// RUN:   | plait-opt --stablehlo-control-flow-to-scf \
// RUN:   | plait-opt --plan-partition="backends=[#host.backend,#cpu.backend]" \
// RUN:   | plait-opt --plan-close-clusters | plait-opt --plan-outline-clusters \
// RUN:   | plait-opt --plan-legalize-clusters --plan-run-backends=phase=prepare \
// RUN:   | plait-opt --pass-pipeline='builtin.module(builtin.module(cpu-run-prepare))' \
// RUN:   | plait-opt --plan-run-backends=phase=fuse | plait-opt --plan-insert-transfers \
// RUN:   | plait-opt --plan-insert-copies | plait-opt --plan-assign-buffers \
// RUN:   | plait-opt --executor-lay-out-data | plait-opt --plan-run-backends=phase=generate \
// RUN:   | plait-opt --executor-from-plan | plait-opt --executor-to-llvm \
// RUN:   | plait-opt --executor-compile | FileCheck %s --check-prefixes=CHECK,TUNED

// CHECK: executor.level
// CHECK-NEXT: executor.export "main"
// CHECK-SAME: targets = [{{"host", "cpu"|"cpu", "host"}}]
// The activation is the product's epilogue, unless each op has its own loop.
// TUNED: executor.kernel "matmul{{.*}} from 2 ops
// PLAIN: executor.kernel "reduce
// PLAIN-NEXT: executor.kernel "map
// TUNED: executor.segment @weights{{.*}}dense_resource<prepared> : tensor<1x4x16xf32>
// PLAIN: executor.segment @weights{{.*}} : tensor<4x4xf32>
// CHECK-NEXT: executor.image
// CHECK-NOT: .func

!x = tensor<?x4xf32>
!i = tensor<i32>

func.func @main(%x: !x, %steps: !i) -> !x {
  %zero = stablehlo.constant dense<0> : !i
  %one = stablehlo.constant dense<1> : !i
  %0:2 = stablehlo.while(%i = %zero, %y = %x) : !i, !x
  cond {
    %more = stablehlo.compare LT, %i, %steps : (!i, !i) -> tensor<i1>
    stablehlo.return %more : tensor<i1>
  } do {
    %next = stablehlo.add %i, %one : !i
    %z = func.call @layer(%y) : (!x) -> !x
    stablehlo.return %next, %z : !i, !x
  }
  return %0#1 : !x
}

func.func private @layer(%x: !x) -> !x {
  %w = stablehlo.constant dense<[[0.0, 1.0, 0.0, 0.0], [0.0, 0.0, 1.0, 0.0],
                                 [0.0, 0.0, 0.0, 1.0], [1.0, 0.0, 0.0, 0.0]]> : tensor<4x4xf32>
  %0 = stablehlo.dot_general %x, %w, contracting_dims = [1] x [0] : (!x, tensor<4x4xf32>) -> !x
  %1 = stablehlo.tanh %0 : !x
  return %1 : !x
}
