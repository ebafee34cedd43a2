// RUN: plait-opt %s --cuda-expand-libraries | FileCheck %s

// CHECK-LABEL: @product
// CHECK-NEXT: dot_general %arg0, %arg1, batching_dims = [0] x [0], contracting_dims = [1] x [1]
func.func @product(%x: tensor<1x8x4xf32>, %y: tensor<1x8x2xf32>) -> tensor<1x4x2xf32> {
  %0 = stablehlo.plait.library_call "cublas.multiply"(%x, %y) options [0, 1, 0]
      : (tensor<1x8x4xf32>, tensor<1x8x2xf32>) -> tensor<1x4x2xf32>
  return %0 : tensor<1x4x2xf32>
}

// CHECK-NOT: @in_tf32
func.func @in_tf32(%x: tensor<1x4x4xf32>) -> tensor<1x4x4xf32> {
  %0 = stablehlo.plait.library_call "cublas.multiply"(%x, %x) options [1, 0, 0]
      : (tensor<1x4x4xf32>, tensor<1x4x4xf32>) -> tensor<1x4x4xf32>
  return %0 : tensor<1x4x4xf32>
}

// CHECK-LABEL: @convolution
// CHECK-NEXT: dim_numbers = [b, 0, 1, f]x[o, 0, 1, i]->[b, 0, 1, f]
// CHECK-SAME{LITERAL}: stride = [1, 2], pad = [[1, 1], [0, 0]]
func.func @convolution(%x: tensor<1x5x5x2xf32>, %w: tensor<4x3x3x2xf32>) -> tensor<1x5x2x4xf32> {
  %0 = stablehlo.plait.library_call "cudnn.convolve"(%x, %w) options [0, 1, 1, 0, 1, 2, 1, 1]
      : (tensor<1x5x5x2xf32>, tensor<4x3x3x2xf32>) -> tensor<1x5x2x4xf32>
  return %0 : tensor<1x5x2x4xf32>
}
