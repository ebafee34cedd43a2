// RUN: plait-opt %s --kernel-split-reductions | FileCheck %s

// The initial value counts once: the chunks and the rest start from the identity.
// CHECK-LABEL: @long_sum
// CHECK: %[[ZERO:.*]] = stablehlo.constant dense<-0.000000e+00>
// CHECK: %[[CHUNKS:.*]] = stablehlo.reshape {{.*}} -> tensor<3x32768xf32>
// CHECK: %[[PARTS:.*]] = stablehlo.reduce(%[[CHUNKS]] init: %[[ZERO]]) {{.*}} = [1]
// CHECK: %[[MOST:.*]] = stablehlo.reduce(%[[PARTS]] init: %arg1)
// CHECK: %[[TAIL:.*]] = stablehlo.slice %arg0 [98304:100000]
// CHECK: %[[REST:.*]] = stablehlo.reduce(%[[TAIL]] init: %[[ZERO]])
// CHECK: stablehlo.add %[[MOST]], %[[REST]]
func.func @long_sum(%x: tensor<100000xf32>, %start: tensor<f32>) -> tensor<f32> {
  %0 = stablehlo.reduce(%x init: %start) applies stablehlo.add across dimensions = [0]
      : (tensor<100000xf32>, tensor<f32>) -> tensor<f32>
  return %0 : tensor<f32>
}

// CHECK-LABEL: @columns
// CHECK: stablehlo.reshape {{.*}} -> tensor<16x4096x8xi32>
// CHECK-NEXT: init: %arg1) {{.*}} -> tensor<16x8xi32>
// CHECK-NEXT: init: %arg1) {{.*}} -> tensor<8xi32>
// CHECK-NEXT: return
func.func @columns(%x: tensor<65536x8xi32>, %start: tensor<i32>) -> tensor<8xi32> {
  %0 = stablehlo.reduce(%x init: %start) applies stablehlo.maximum across dimensions = [0]
      : (tensor<65536x8xi32>, tensor<i32>) -> tensor<8xi32>
  return %0 : tensor<8xi32>
}

// CHECK-LABEL: @many_results
// CHECK-NEXT: stablehlo.reduce(%arg0
// CHECK-NEXT: return
func.func @many_results(%x: tensor<1000x100000xf32>, %start: tensor<f32>) -> tensor<1000xf32> {
  %0 = stablehlo.reduce(%x init: %start) applies stablehlo.add across dimensions = [1]
      : (tensor<1000x100000xf32>, tensor<f32>) -> tensor<1000xf32>
  return %0 : tensor<1000xf32>
}

// CHECK-LABEL: @not_commutative
// CHECK-NEXT: stablehlo.reduce(%arg0
// CHECK-NOT: stablehlo.reshape
func.func @not_commutative(%x: tensor<100000xf32>, %start: tensor<f32>) -> tensor<f32> {
  %0 = stablehlo.reduce(%x init: %start) across dimensions = [0]
      : (tensor<100000xf32>, tensor<f32>) -> tensor<f32>
    reducer(%a: tensor<f32>, %b: tensor<f32>) {
      %1 = stablehlo.subtract %a, %b : tensor<f32>
      stablehlo.return %1 : tensor<f32>
    }
  return %0 : tensor<f32>
}
