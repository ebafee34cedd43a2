// RUN: plait-opt %s --stablehlo-to-executable='cpu=x86-64-v3 state=arg0,arg1' \
// RUN:   --mlir-print-ir-after=kernel-overwrite-state -o /dev/null 2>&1 | FileCheck %s

!a = tensor<4096xf32>
!b = tensor<5000xf32>

// CHECK: func.func private @map{{[0-9]+}}({{.*}}) -> (tensor<4096xf32> {plan.overwrites = 0 : i64})
// CHECK-NOT: tensor<5000xf32> {plan.overwrites
func.func @main(%a: !a, %b: !b) -> (!a, !b) {
  %in_step = stablehlo.negate %a : !a
  %reversed = stablehlo.reverse %b, dims = [0] : !b
  return %in_step, %reversed : !a, !b
}
