// RUN: plait-opt %s --tensorrt-infer-sizes | FileCheck %s

// CHECK: tensorrt.reshape needs the sizes {0} and {1} to be equal
// CHECK-NOT: tensorrt.shape
// CHECK: tensorrt.reshape %arg1 : {{.*}} to tensor<?x2xf32, #plait.sizes<[arg0.0, 2]>>
func.func @main(%x: tensor<?x2xf32>, %y: tensor<?xf32>) -> tensor<?x?xf32> {
  %s = tensorrt.shape %x : tensor<?x2xf32> -> tensor<2xi32>
  %0 = tensorrt.reshape %y shape(%s: tensor<2xi32>) : tensor<?xf32> to tensor<?x?xf32>
  return %0 : tensor<?x?xf32>
}
