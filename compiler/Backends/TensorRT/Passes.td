include "mlir/Pass/PassBase.td"

class TensorRT_Pass<string name> : Pass<"tensorrt-" # name, "::mlir::ModuleOp"> {
  let dependentDialects = ["::plait::tensorrt::TensorRTDialect"];
}

def InferSizesPass : TensorRT_Pass<"infer-sizes"> {
  let summary = "Makes every dimension of a program of layers an expression over symbols";
  let description = [{
    The arguments get their symbols as in `stablehlo-infer-sizes`. What the layers ask of sizes is
    checked on entry. Each shape tensor gives way to the sizes that it holds, and a slice whose
    start is data becomes gathers.

    ```mlir
    %s = tensorrt.shape %x : tensor<?x2xf32> -> tensor<2xi32>
    %0 = tensorrt.reshape %y shape(%s: tensor<2xi32>) : tensor<?xf32> to tensor<?x?xf32>
    ```
    becomes
    ```mlir
    %0 = tensorrt.reshape %y : ... to tensor<?x2xf32, #plait.sizes<[arg0.0, 2]>>
    ```
  }];
  let options = [
    ListOption<"bounds", "bounds", "std::string", "As for stablehlo-infer-sizes">,
    Option<"clampsSlices", "force-default-slice-in-bounds", "bool", "false",
           "The dynamic starts and sizes of slices are clamped to their operands">];
}

def NamePluginsPass : TensorRT_Pass<"name-plugins"> {
  let summary = "Turns each custom call of `tensorrt.NAME` into that plugin";
  let description = [{
    ```mlir
    %0 = stablehlo.custom_call @tensorrt.Swish(%x) {backend_config = {beta = 1.5 : f32}}
    ```
    becomes
    ```mlir
    %0 = tensorrt.opaque_plugin {plugin_name = "Swish", creator_params = {beta = 1.5 : f32}, ...}(%x)
    ```
  }];
}

def ClaimControlFlowPass : TensorRT_Pass<"claim-control-flow"> {
  let summary = "Keeps whole each loop and branch of which TensorRT takes every op";
  let description = [{
    ```mlir
    stablehlo.while(%i = %0) cond { stablehlo.compare ... } do { stablehlo.add ... }
    ```
    becomes
    ```mlir
    stablehlo.while(%i = %0) attributes {plan.whole} cond { ... } do { ... }
    ```
  }];
}

def ConvertPass : TensorRT_Pass<"convert"> {
  let summary = "Rewrites each cluster as a network of layers";
  let description = [{
    Broadcasts are left to the layers that repeat their operands, and integers of 8 bits are computed
    in 32. Softmax, layer norms and ReLU are found again in their parts.

    ```mlir
    %b = stablehlo.broadcast_in_dim %bias, dims = [1] : (tensor<3xf32>) -> tensor<2x3xf32>
    %0 = stablehlo.add %x, %b : tensor<2x3xf32>
    ```
    becomes
    ```mlir
    %b = tensorrt.reshape %bias : tensor<3xf32> to tensor<1x3xf32>
    %0 = tensorrt.element_wise <kSUM>(%x, %b : tensor<2x3xf32>, tensor<1x3xf32>) -> tensor<2x3xf32>
    ```
  }];
  let options = [Option<"precision", "precision", "std::string", "\"exact\"",
                        "With f16 or bf16, products of floats are computed in that type">];
}

def ExportPass : TensorRT_Pass<"export"> {
  let summary = "Writes each network as ONNX, and a native function that has the runtime run it";
  let description = [{
    ```mlir
    func.func @network0(%x: tensor<?xf32, #plait.sizes<[n]>>) { tensorrt.unary ... }
    ```
    becomes
    ```mlir
    executor.network dense_resource<onnx> {inputs = [...], outputs = [...]}
    llvm.func @network0(%context, %buffers, %sizes, %scratch) { llvm.call @tensorrt.run(...) }
    ```
  }];
  let options = [Option<"allowsTF32", "allow-tf32", "bool", "false", "For products of f32">,
                 Option<"workspace", "workspace", "int64_t", "0",
                        "The most bytes that a layer may use; 0 leaves it to TensorRT">];
}
