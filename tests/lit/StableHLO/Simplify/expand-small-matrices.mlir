// RUN: plait-opt %s --stablehlo-expand-small-matrices | FileCheck %s

!info = tensor<5x1x1xi32>

// CHECK-LABEL: @small
// CHECK-NOT: library_call
// CHECK-COUNT-2: stablehlo.sqrt
// CHECK-NOT: library_call
func.func @small(%a: tensor<5x2x2xf32>) -> tensor<5x2x2xf32> {
  %l, %info = stablehlo.plait.library_call "lapack.spotrf"(%a) options [76]
      : (tensor<5x2x2xf32>) -> (tensor<5x2x2xf32>, !info)
  return %l : tensor<5x2x2xf32>
}

// CHECK-LABEL: @large
// CHECK-NEXT: library_call "lapack.spotrf"
func.func @large(%a: tensor<5x9x9xf32>) -> tensor<5x9x9xf32> {
  %l, %info = stablehlo.plait.library_call "lapack.spotrf"(%a) options [76]
      : (tensor<5x9x9xf32>) -> (tensor<5x9x9xf32>, !info)
  return %l : tensor<5x9x9xf32>
}
