// RUN: plait-opt %s --tensorrt-convert --split-input-file --verify-diagnostics | FileCheck %s

// CHECK-LABEL: @broadcasts_are_left_to_the_layer
// CHECK-NEXT: %[[BIAS:.*]] = tensorrt.reshape %arg1 : tensor<3xf32> to tensor<1x3xf32>
// CHECK-NEXT: tensorrt.element_wise <kSUM>(%arg0, %[[BIAS]]
func.func @broadcasts_are_left_to_the_layer(%x: tensor<2x3xf32>, %bias: tensor<3xf32>) -> tensor<2x3xf32> {
  %b = stablehlo.broadcast_in_dim %bias, dims = [1] : (tensor<3xf32>) -> tensor<2x3xf32>
  %0 = stablehlo.add %x, %b : tensor<2x3xf32>
  return %0 : tensor<2x3xf32>
}

// CHECK-LABEL: @a_maximum_keeps_nan
// CHECK: tensorrt.element_wise <kMAX>
// CHECK: tensorrt.is_nan
// CHECK: tensorrt.select
func.func @a_maximum_keeps_nan(%x: tensor<3xf32>, %y: tensor<3xf32>) -> tensor<3xf32> {
  %0 = stablehlo.maximum %x, %y : tensor<3xf32>
  return %0 : tensor<3xf32>
}

// -----

func.func @bits(%x: tensor<3xi32>) -> tensor<3xi32> {
  // expected-error @+1 {{TensorRT cannot take stablehlo.popcnt: TensorRT has no layers for the bits}}
  %0 = stablehlo.popcnt %x : tensor<3xi32>
  return %0 : tensor<3xi32>
}
