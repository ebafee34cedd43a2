// RUN: split-file %s %t

//--- pretty
func.func @main(%x: tensor<2x2xf32>) {
  %0 = stablehlo.frob %x, lower = true : tensor<2x2xf32>
  return
}
// RUN: not plait-opt --import %t/pretty 2>&1 | FileCheck %s --check-prefix=PRETTY
// PRETTY: pretty:2:8: error: stablehlo.frob is not supported yet

//--- generic
func.func @main(%x: tensor<2xf32>) {
  %0 = "stablehlo.frob"(%x) <{fft_type = #stablehlo<fft_type RFFT>}> : (tensor<2xf32>) -> tensor<2xf32>
  return
}
// RUN: not plait-opt --import %t/generic 2>&1 | FileCheck %s --check-prefix=GENERIC
// GENERIC: generic:2:8: error: stablehlo.frob is not supported yet

//--- sharding
sdy.mesh @mesh = <["x"=1] %0
// RUN: not plait-opt --import %t/sharding 2>&1 | FileCheck %s --check-prefix=SHARDING
// SHARDING: error: {{.*}}expected '>'

//--- outside
%0 = stablehlo.iota dim = 0 : tensor<2xi32>
// RUN: not plait-opt --import %t/outside 2>&1 | FileCheck %s --check-prefix=OUTSIDE
// OUTSIDE: error: stablehlo.iota must be inside a function

//--- bounds
func.func @main(%x: tensor<?xf32, #stablehlo.bounds<1, 2>>) { return }
// RUN: not plait-opt --import %t/bounds 2>&1 | FileCheck %s --check-prefix=BOUNDS
// BOUNDS: error: a tensor of rank 1 cannot have 2 bounds

//--- huge
func.func @main(%x: tensor<4294967296x4294967296xf32>) { return }
// RUN: not plait-opt --import %t/huge 2>&1 | FileCheck %s --check-prefix=HUGE
// HUGE: error: the type {{.*}} has more than 281474976710656 elements

//--- elided
func.func @main() {
  %0 = stablehlo.constant dense_resource<__elided__> : tensor<9xf32>
  return
}
// RUN: not plait-opt --import %t/elided 2>&1 | FileCheck %s --check-prefix=ELIDED
// ELIDED: error: the data of a constant of type 'tensor<9xf32>' was left out

//--- dots
%0 = stablehlo.constant dense<"..."> : tensor<9xf32>
// RUN: not plait-opt --import %t/dots 2>&1 | FileCheck %s --check-prefix=DOTS
// DOTS: error: the data of a constant was left out

//--- mhlo
%0 = mhlo.constant dense<1> : tensor<i32>
// RUN: not plait-opt --import %t/mhlo 2>&1 | FileCheck %s --check-prefix=MHLO
// MHLO: error: the program is MHLO, not StableHLO; convert it

//--- sparse
func.func @main() {
  %0 = stablehlo.constant sparse<[[0]], [1.0]> : tensor<9xf32>
  return
}
// RUN: not plait-opt --import %t/sparse 2>&1 | FileCheck %s --check-prefix=SPARSE
// SPARSE: error: a constant that is not dense is not supported yet

//--- malformed
func.func @main() {
  %0 = stablehlo.iota dim = 1 : tensor<2xi32>
  return
}
// RUN: not plait-opt --import %t/malformed 2>&1 | FileCheck %s --check-prefix=MALFORMED
// MALFORMED: error: 'stablehlo.iota' op dimension 1 in iota_dimension is out of range

//--- platforms
func.func @main(%x: tensor<i32> {jax.global_constant = "_platform_index"}) { return }
// RUN: not plait-opt --import %t/platforms 2>&1 | FileCheck %s --check-prefix=PLATFORMS
// PLATFORMS: error: the program was exported for several platforms
