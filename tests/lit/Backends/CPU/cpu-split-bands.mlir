// RUN: plait-opt %s --cpu-split-bands | FileCheck %s

// CHECK-LABEL: @one_row
// CHECK: stablehlo.dot_general {{.*}}kernel.stored{{.*}} -> tensor<32x1024xf32>
// CHECK: stablehlo.reduce
func.func @one_row(%x: tensor<512xf32>, %y: tensor<512x1024xf32>) -> tensor<1024xf32> {
  %0 = stablehlo.dot_general %x, %y, contracting_dims = [0] x [0]
      : (tensor<512xf32>, tensor<512x1024xf32>) -> tensor<1024xf32>
  return %0 : tensor<1024xf32>
}
