// RUN: plait-opt %s --stablehlo-to-executable='specialize=true bound=arg0.0=1..32' -o /dev/null \
// RUN:   --mlir-print-ir-after=executor-carry-ir,executor-add-dispatch,executor-to-llvm 2>&1 | FileCheck %s

// The text keeps each constant's place, and none of its data.
// CHECK-LABEL: (executor-carry-ir)
// CHECK: func.func @main{{.*}}executor.carried_ir = "module {{.*}}plan.constant {executor.offset = 0 : i64} dense<0.0

// CHECK-LABEL: (executor-add-dispatch)
// CHECK: executor.func @dispatch.main
// CHECK-NEXT: %[[STATUS:.*]], %[[KEY:.*]] = executor.compile "module {{.*}} {metadata = "opt-level=2", producer = "cpu"}
// CHECK-NEXT: executor.assert_compiled %[[STATUS]]
// CHECK-COUNT-2: executor.set_bounds %{{.*}}, [32, 2]
// CHECK: executor.execute %[[KEY]] or @entry.main(
// CHECK: executor.export "main" = "dispatch.main"

// CHECK-LABEL: (executor-to-llvm)
// CHECK: llvm.mlir.addressof @entry.main
// CHECK: executor.cluster "cpu" "opt-level=2" "module
func.func @main(%x: tensor<?x2xf32>) -> tensor<?x2xf32> {
  %w = stablehlo.constant dense<[[1.0, 2.0], [3.0, 4.0]]> : tensor<2x2xf32>
  %0 = stablehlo.dot_general %x, %w, contracting_dims = [1] x [0]
      : (tensor<?x2xf32>, tensor<2x2xf32>) -> tensor<?x2xf32>
  return %0 : tensor<?x2xf32>
}
