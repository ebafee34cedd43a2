// RUN: plait-opt %s --cuda-generate | FileCheck %s

// CHECK-LABEL: llvm.func @map
// CHECK: llvm.call @cuda.launch
// CHECK-LABEL: module @device
// CHECK-LABEL: llvm.func ptx_kernelcc @map(%arg0: !llvm.ptr {llvm.noalias}, %arg1: !llvm.ptr,
// CHECK-NOT: scf.for
// CHECK: llvm.return
func.func @map(%x: tensor<999xf32>) -> tensor<999xf32> attributes {kernel} {
  %0 = stablehlo.negate %x : tensor<999xf32>
  return %0 : tensor<999xf32>
}

// A warp sums each short row.
// CHECK-LABEL: llvm.func ptx_kernelcc @rows
// CHECK-COUNT-5: llvm.call @llvm.nvvm.shfl.sync.bfly.i32
// CHECK-NOT: llvm.call @llvm.nvvm
// CHECK: llvm.return
func.func @rows(%x: tensor<9x99xf32>, %zero: tensor<f32>) -> tensor<9xf32> attributes {kernel} {
  %0 = stablehlo.reduce(%x init: %zero) applies stablehlo.add across dimensions = [1]
      : (tensor<9x99xf32>, tensor<f32>) -> tensor<9xf32>
  return %0 : tensor<9xf32>
}

// CHECK-LABEL: llvm.mlir.global internal @transpose_shared0() {{.*}} !llvm.array<1056 x f32>
// CHECK: llvm.call @llvm.nvvm.barrier
func.func @transpose(%x: tensor<99x40xf32>) -> tensor<40x99xf32> attributes {kernel} {
  %0 = stablehlo.transpose %x, dims = [1, 0] : (tensor<99x40xf32>) -> tensor<40x99xf32>
  return %0 : tensor<40x99xf32>
}
