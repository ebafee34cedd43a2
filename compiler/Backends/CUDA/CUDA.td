include "Plan/IR/Interfaces.td"
include "mlir/IR/AttrTypeBase.td"
include "mlir/Pass/PassBase.td"

def CUDA_Dialect : Dialect {
  let name = "cuda";
  let cppNamespace = "::plait::cuda";
  let summary = "The backend for NVIDIA's GPUs";
  let dependentDialects = ["::mlir::LLVM::LLVMDialect", "::mlir::math::MathDialect",
                           "::mlir::scf::SCFDialect", "::plait::executor::ExecutorDialect",
                           "::plait::plan::PlanDialect", "::plait::stablehlo::StablehloDialect"];
  let useDefaultAttributePrinterParser = 1;
}

def BackendAttr : AttrDef<CUDA_Dialect, "Backend", [DeclareAttrInterfaceMethods<
    BackendAttrInterface, ["addRewrites", "getOverhead", "getSpace"]>]> {
  let mnemonic = "backend";
  let summary = "With `keepsIR`, the PTX ends in a comment that holds its LLVM IR";
  let parameters = (ins DefaultValuedParameter<"bool", "false">:$keepsIR);
  let assemblyFormat = "(`<` struct($keepsIR)^ `>`)?";
}

def ReserveScratchPass : Pass<"cuda-reserve-scratch", "::mlir::ModuleOp"> {
  let summary = "Says how much scratch each kernel's schedule needs on a GPU";
  let description = [{
    A sort needs the first position of each element, and a scatter that overwrites may need the
    number of each element's last update.

    ```mlir
    func.func @gpu_sort0(%x: tensor<8xf32>) attributes {plan.scratch = #plait.size<768>}
    ```
    becomes
    ```mlir
    func.func @gpu_sort0(%x: tensor<8xf32>) attributes {plan.scratch = #plait.size<32>}
    ```
  }];
}

def GeneratePass : Pass<"cuda-generate", "::mlir::ModuleOp"> {
  let summary = "Turns each kernel into code for a GPU, and a native function that launches it";
  let description = [{
    ```mlir
    func.func @gpu_map0(%x: tensor<999xf32>) -> tensor<999xf32> { stablehlo.tanh ... }
    ```
    becomes
    ```mlir
    llvm.func @gpu_map0(%context, %buffers, %sizes, %scratch) { llvm.call @cuda.launch(...) }
    module @device { llvm.func ptx_kernelcc @gpu_map0(%x, %result, %scratch) { ... } }
    ```
  }];
  let dependentDialects = ["::plait::cuda::CUDADialect"];
}

def CompilePass : Pass<"cuda-compile", "::mlir::ModuleOp"> {
  let summary = "Compiles the code for the GPU to PTX";
  let description = [{
    ```mlir
    module @device { llvm.func ptx_kernelcc @gpu_map0(...) { ... } }
    ```
    becomes
    ```mlir
    executor.device_code @device for "cuda" ["gpu_map0"] ".version 8.1 ..."
    ```
  }];
  let options = [Option<"keepsIR", "keep-ir", "bool", "false", "As for the backend">];
  let dependentDialects = ["::plait::cuda::CUDADialect"];
}

def ExpandLibrariesPass : Pass<"cuda-expand-libraries", "::mlir::ModuleOp"> {
  let summary = "Rewrites calls of cuBLASLt and cuDNN as the StableHLO that `plait verify` runs";
  let description = [{
    A kernel that asks for TF32 is dropped, since the library may round it in several ways.

    ```mlir
    %0 = stablehlo.plait.library_call "cublas.multiply"(%x, %y) options [0, 0, 0]
    ```
    becomes
    ```mlir
    %0 = stablehlo.dot_general %x, %y, batching_dims = [0] x [0], contracting_dims = [2] x [1]
    ```
  }];
}
