// RUN: plait-opt %s --tensorrt-name-plugins --split-input-file --verify-diagnostics | FileCheck %s

// CHECK: tensorrt.opaque_plugin {creator_params = {beta = 1.500000e+00 : f32}, plugin_name = "Swish", plugin_namespace = "", plugin_version = "2"}
func.func @main(%x: tensor<3xf32>) -> tensor<3xf32> {
  %0 = stablehlo.custom_call @tensorrt.Swish(%x) {mhlo.backend_config = {beta = 1.5 : f32, plugin_version = "2"}}
      : (tensor<3xf32>) -> tensor<3xf32>
  return %0 : tensor<3xf32>
}

// -----

func.func @main(%x: tensor<3xf32>) {
  // expected-error @+1 {{the plugin Log needs a result, and cannot have a side effect}}
  stablehlo.custom_call @tensorrt.Log(%x) {has_side_effect = true} : (tensor<3xf32>) -> ()
  return
}
