// RUN: plait-opt %s --stablehlo-to-executable="target=cpu opt-level=0" | FileCheck %s
// RUN: not plait-opt %s --stablehlo-to-executable="target=tpu" 2>&1 | FileCheck %s --check-prefix=BAD
// RUN: not plait-opt %s --stablehlo-to-executable="memory-limit=lots" 2>&1 | FileCheck %s --check-prefix=LIMIT

// CHECK: module
// BAD: Cannot find option named 'tpu'
// LIMIT: memory-limit{{.*}}lots
func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
  %0 = stablehlo.add %x, %x : tensor<4xf32>
  return %0 : tensor<4xf32>
}
