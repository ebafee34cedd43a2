// RUN: plait-opt %s --stablehlo-simplify | FileCheck %s
// RUN: plait-opt %s --stablehlo-to-executable --mlir-print-ir-after=cpu-generate -o /dev/null 2>&1 \
// RUN:   | FileCheck %s --check-prefix=NATIVE --implicit-check-not=scf.for --implicit-check-not=vector

// CHECK-LABEL: @main
// CHECK: %[[X:.*]] = stablehlo.reshape %arg0 : (tensor<1x1xf32>) -> tensor<f32>
// CHECK: %[[SQUARE:.*]] = stablehlo.multiply %[[X]], %[[X]] : tensor<f32>
// CHECK: %[[MOST:.*]] = stablehlo.maximum %arg1, %[[SQUARE]] : tensor<f32>
// CHECK: return %[[MOST]]

// NATIVE: arith.mulf {{.*}} : f32
// NATIVE: arith.select {{.*}} : f32
func.func @main(%x: tensor<1x1xf32>, %least: tensor<f32>) -> tensor<f32> {
  %0 = stablehlo.multiply %x, %x : tensor<1x1xf32>
  %1 = stablehlo.reduce(%0 init: %least) applies stablehlo.maximum across dimensions = [0, 1]
      : (tensor<1x1xf32>, tensor<f32>) -> tensor<f32>
  return %1 : tensor<f32>
}

// CHECK-LABEL: @divisor_of_a_variance
// CHECK-NEXT: %[[DIVISOR:.*]] = stablehlo.constant dense<7.000000e+00>
// CHECK-NEXT: return %[[DIVISOR]]
func.func @divisor_of_a_variance(%nan: tensor<f32>) -> tensor<f32> {
  %one = stablehlo.constant dense<1> : tensor<i32>
  %count = stablehlo.constant dense<8.0> : tensor<f32>
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %0 = stablehlo.convert %one : (tensor<i32>) -> tensor<f32>
  %1 = stablehlo.subtract %count, %0 : tensor<f32>
  %2 = stablehlo.compare GT, %1, %zero : (tensor<f32>, tensor<f32>) -> tensor<i1>
  %3 = stablehlo.select %2, %1, %nan : tensor<i1>, tensor<f32>
  return %3 : tensor<f32>
}

// CHECK-LABEL: @rounded_or_subnormal_floats_stay
// CHECK: stablehlo.convert
// CHECK: stablehlo.compare
func.func @rounded_or_subnormal_floats_stay() -> (tensor<f32>, tensor<i1>) {
  %odd = stablehlo.constant dense<16777217> : tensor<i32>
  %tiny = stablehlo.constant dense<1.0e-40> : tensor<f32>
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %0 = stablehlo.convert %odd : (tensor<i32>) -> tensor<f32>
  %1 = stablehlo.compare GT, %tiny, %zero : (tensor<f32>, tensor<f32>) -> tensor<i1>
  return %0, %1 : tensor<f32>, tensor<i1>
}
