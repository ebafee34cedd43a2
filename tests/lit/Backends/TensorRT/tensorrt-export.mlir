// RUN: plait-opt %s --tensorrt-export | FileCheck %s

// CHECK: executor.network @network0.onnx dense_resource
// CHECK-SAME: name = "input0", shape = #plait.profile<[1], [4], [9], "">
// CHECK-SAME: lines = ["model.py:7"]
// CHECK: llvm.func @network0
// CHECK: llvm.call @tensorrt.run
// CHECK: executor.device_code @tensorrt.device for "tensorrt"
!rows = tensor<?xf32, #plait.sizes<[n]>>
module attributes {plait.symbols = [#plait.symbol<"n", min = 1, typical = 4, max = 9, argument = 0, dimension = 0>]} {
  func.func @network0(%x: !rows) -> !rows {
    %0 = tensorrt.softmax {axis = 0} %x : !rows loc(callsite("model.py":7:1 at "main.py":2:1))
    return %0 : !rows
  } loc(unknown)
}
