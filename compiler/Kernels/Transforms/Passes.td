// In the order in which they run.

include "mlir/Pass/PassBase.td"

def SliceProductsPass : Pass<"kernel-slice-products"> {
  let summary = "Computes only the rows or columns of a product that a slice keeps in the end";
  let description = [{
    A language model's last layer is needed for its last token alone.

    ```mlir
    %0 = stablehlo.dot_general %x, %w : tensor<128x64xf32>
    %1 = stablehlo.tanh %0
    %2 = stablehlo.slice %1 [127:128, 0:64]
    ```
    becomes
    ```mlir
    %row = stablehlo.slice %x [127:128, 0:32]
    %0 = stablehlo.dot_general %row, %w : tensor<1x64xf32>
    %2 = stablehlo.tanh %0
    ```
  }];
}

def SelectTopKPass : Pass<"kernel-select-top-k"> {
  let summary = "Finds the first few elements of a long sorted row without sorting it";
  let description = [{
    The best k elements lie in the k chunks whose own best are the best. The row's length must
    be a constant, and the comparator must compare one key.

    ```mlir
    %0 = stablehlo.sort(%x) : tensor<3200xi32>
    %1 = stablehlo.slice %0 [0:3]
    ```
    becomes, with `top3` for a sort and a slice,
    ```mlir
    %maxima = stablehlo.reduce(%keys) : (tensor<1x100x32xi32>) -> tensor<1x100xi32>
    %chunks = stablehlo.gather(%keys, top3(%maxima)) : tensor<1x3x32xi32>
    %1 = stablehlo.gather(%x, top3(%chunks)) : tensor<3xi32>
    ```
  }];
}

def SplitReductionsPass : Pass<"kernel-split-reductions"> {
  let summary = "Cuts a long reduction with few results into chunks that threads can share";
  let description = [{
    The chunks depend only on the sizes, so every thread count gives the same bits.

    ```mlir
    %0 = stablehlo.reduce(%x) across dimensions = [0] : tensor<1048576xf32>
    ```
    becomes
    ```mlir
    %1 = stablehlo.reshape %x : tensor<32x32768xf32>
    %2 = stablehlo.reduce(%1) across dimensions = [1]
    %0 = stablehlo.reduce(%2) across dimensions = [0]
    ```
  }];
  let options = [
    Option<"chunk", "chunk", "int64_t", "32768", "The elements in a chunk">,
    Option<"fewResults", "few-results", "int64_t", "256",
           "With more results than this, threads have enough to share already">];
}

def SplitPreparePass : Pass<"kernel-split-prepare", "::mlir::ModuleOp"> {
  let summary = "Moves what depends only on weights into the function `prepare`";
  let description = [{
    `prepare` runs once, so transposes, folded norms and packing cost a call nothing. Equal
    work in several clusters is done, and stored, once.

    ```mlir
    %w = stablehlo.constant dense_resource<w> : tensor<8x4xf32>
    %t = stablehlo.transpose %w, dims = [1, 0]
    ```
    becomes
    ```mlir
    %t = plan.prepared 0 : tensor<4x8xf32>
    func.func @prepare() -> tensor<4x8xf32> { ... }
    ```
  }];
  let dependentDialects = ["::plait::plan::PlanDialect"];
}

def FormMultiplyAddsPass : Pass<"kernel-form-multiply-adds"> {
  let summary = "Joins a product and the one sum or difference that uses it";
  let description = [{
    This happens before fusion, so that a value which several kernels compute is rounded in the
    same way in each. Narrow floats keep the rounding of their product, and so does a difference of
    two products.

    ```mlir
    %0 = stablehlo.multiply %a, %b
    %1 = stablehlo.add %0, %c
    ```
    becomes
    ```mlir
    %1 = stablehlo.fma %a, %b, %c {kernel.may_split}
    ```
  }];
}

def FusePass : Pass<"kernel-fuse", "::mlir::ModuleOp"> {
  let summary = "Decides which values are stored, and makes a kernel for each";
  let description = [{
    All other ops are repeated in each kernel that needs them. Equal kernels are made once.

    ```mlir
    %0 = stablehlo.exponential %x
    %1 = stablehlo.add %0, %y
    ```
    becomes
    ```mlir
    %1 = plan.call @map0(%x, %y)
    func.func private @map0(...) attributes {kernel} { ... }
    ```
  }];
  let options = [Option<"separate", "separate", "bool", "false",
                        "Give each op a kernel of its own">,
                 Option<"prefix", "prefix", "std::string", "", "Starts each kernel's name">];
  let dependentDialects = ["::plait::plan::PlanDialect"];
}

def OverwriteStatePass : Pass<"kernel-overwrite-state", "::mlir::ModuleOp"> {
  let summary = "Lets a kernel write a state's next value over the old one";
  let description = [{
    It can if it reads the state only at the index that it stores, as an optimizer's update does.

    ```mlir
    func.func @map0(%old: tensor<8xf32>, %x: tensor<8xf32>) -> tensor<8xf32>
    ```
    becomes
    ```mlir
    func.func @map1(%old: tensor<8xf32>, %x: tensor<8xf32>)
        -> (tensor<8xf32> {plan.overwrites = 0})
    ```
  }];
}
