// RUN: plait-opt %s --stablehlo-expand-custom-calls | FileCheck %s --implicit-check-not=plait.has_effect

// Equal calls share an entry, and pure ones are not marked.
// CHECK: plait.custom_calls = {{\[\[}}"twice", "{n = 2 : i64}", (tensor<3xf32>) -> tensor<3xf32>]]
// CHECK-LABEL: @pure
// CHECK: %[[FIRST:.*]]:2 = stablehlo.plait.library_call "custom.call"(%arg0, %{{.*}}) options [0]
// CHECK-NOT: %[[FIRST]]#1
// CHECK: %[[SECOND:.*]]:2 = stablehlo.plait.library_call "custom.call"(%[[FIRST]]#0, %{{[^#]*}}) options [0]
// CHECK-NEXT: return %[[SECOND]]#0 :
func.func @pure(%x: tensor<3xf32>) -> tensor<3xf32> {
  %0 = stablehlo.custom_call @twice(%x) {mhlo.backend_config = {n = 2}, plait.handled} : (tensor<3xf32>) -> tensor<3xf32>
  %1 = stablehlo.custom_call @twice(%0) {mhlo.backend_config = {n = 2}, plait.handled} : (tensor<3xf32>) -> tensor<3xf32>
  return %1 : tensor<3xf32>
}
