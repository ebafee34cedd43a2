// RUN: plait-opt %s --cuda-generate --cuda-compile | FileCheck %s --implicit-check-not=plait.ir
// RUN: plait-opt %s --cuda-generate --cuda-compile=keep-ir | FileCheck %s --check-prefixes=CHECK,KEPT

// The cube root comes from libclc, so nothing is left to link.
// CHECK: executor.device_code @device for "cuda" ["root"]
// CHECK-SAME: .target sm_80
// CHECK-NOT: .extern
// CHECK-SAME: .visible .entry root(
// CHECK-SAME: ld.global.nc.b32
// KEPT-SAME: // plait.ir
func.func @root(%x: tensor<999xf32>) -> tensor<999xf32> attributes {kernel} {
  %0 = stablehlo.cbrt %x : tensor<999xf32>
  return %0 : tensor<999xf32>
}
