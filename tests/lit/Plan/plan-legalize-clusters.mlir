// RUN: plait-opt %s --plan-legalize-clusters | FileCheck %s

!m = tensor<64x64xf32>
!image = tensor<1x8x8x64xf32>

module @cuda attributes {plan.backend = #cuda.backend} {
  // The options are the arithmetic, and whether each operand is transposed.
  // CHECK-LABEL: @product
  // CHECK-NOT: transpose
  // CHECK: library_call "cublas.multiply"{{.*}} options [0, 0, 1]
  func.func @product(%x: !m, %y: !m) -> !m {
    %0 = stablehlo.dot_general %x, %y, contracting_dims = [1] x [1] : (!m, !m) -> !m
    return %0 : !m
  }

  // CHECK-LABEL: @small_product
  // CHECK-NEXT: stablehlo.dot_general
  func.func @small_product(%x: tensor<4x4xf32>) -> tensor<4x4xf32> {
    %0 = stablehlo.dot_general %x, %x, contracting_dims = [1] x [0]
        : (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
    return %0 : tensor<4x4xf32>
  }

  // By way of a dot_general.
  // CHECK-LABEL: @pointwise_convolution
  // CHECK: library_call "cublas.multiply"
  func.func @pointwise_convolution(%x: !image, %w: tensor<1x1x64x64xf32>) -> !image {
    %0 = stablehlo.convolution(%x, %w) dim_numbers = [b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f],
        window = {} {batch_group_count = 1 : i64, feature_group_count = 1 : i64}
        : (!image, tensor<1x1x64x64xf32>) -> !image
    return %0 : !image
  }
}

// CHECK-LABEL: module @cpu
// CHECK: stablehlo.dot_general
module @cpu attributes {plan.backend = #cpu.backend} {
  func.func @product(%x: !m) -> !m {
    %0 = stablehlo.dot_general %x, %x, contracting_dims = [1] x [0] : (!m, !m) -> !m
    return %0 : !m
  }
}
