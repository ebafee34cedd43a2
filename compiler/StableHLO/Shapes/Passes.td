include "mlir/Pass/PassBase.td"

def InferSizesPass : Pass<"stablehlo-infer-sizes", "::mlir::ModuleOp"> {
  let summary = "Makes every dimension an expression over named symbols";
  let description = [{
    Each `?` of an argument starts as a symbol. The pass follows shapes, and the values inside small
    integer tensors, through the function, and collects what the ops and the `shape_assertion`s
    require. It solves what it can, which names, unifies and bounds symbols, and repeats until it
    learns no more. The other requirements are declared on the module and checked on entry.

    Then each `dynamic_*` op becomes its static twin, and a size that is used as data becomes
    `plait.size`. A `reshape` casts between two spellings of one shape, so the operands of an
    elementwise op, and the values that a loop carries, have identical shapes.

    Where an op needs a value as a size, that becomes a symbol too: an element of an argument, or
    else a local symbol, which a `case` with one branch binds. So does a size that differs between
    branches or trips. A module that already declares symbols is left as it is.

    ```mlir
    func.func @main(%x: tensor<?x2xf32>, %y: tensor<?x2xf32>) -> tensor<?xf32> {
      %0 = stablehlo.add %x, %y
      %1 = stablehlo.dynamic_reshape %0, %twice_the_rows
    ```
    becomes, with `N` for `tensor<?x2xf32, #plait.sizes<[arg0.0, 2]>>`,
    ```mlir
    func.func @main(%x: N, %y: N) -> tensor<?xf32, #plait.sizes<[2*arg0.0]>> {
      %0 = stablehlo.add %x, %y
      %1 = stablehlo.reshape %0
    ```
  }];
  let options = [
    ListOption<"bounds", "bounds", "std::string",
               "Ranges of sizes, each NAME=MIN..MAX or NAME=MIN..TYPICAL..MAX">
  ];
  let dependentDialects = ["::plait::SizesDialect", "::plait::stablehlo::StablehloDialect"];
}

def FixSizesPass : Pass<"stablehlo-fix-sizes", "::mlir::ModuleOp"> {
  let summary = "Specializes a program for some values of its symbols";
  let description = [{
    The symbols stay declared, so that the code is called just as the general code is.

    ```mlir
    %0 = stablehlo.tanh %x : tensor<?x?xf32, #plait.sizes<[batch, length]>>
    ```
    becomes, for `batch=8`,
    ```mlir
    %0 = stablehlo.tanh %x : tensor<8x?xf32, #plait.sizes<[8, length]>>
    ```
  }];
  let options = [ListOption<"sizes", "sizes", "std::string", "Each is NAME=VALUE">];
  let dependentDialects = ["::plait::stablehlo::StablehloDialect"];
}

def VerifySizesPass : Pass<"stablehlo-verify-sizes", "::mlir::ModuleOp"> {
  let summary = "Checks that every size is known, and refuses what no backend takes";
  let description = [{
    Every value must be a tensor of a supported element type whose dimensions are expressions over
    the declared symbols, and no dynamic op or custom call may be left.

    ```mlir
    %0 = stablehlo.custom_call @my_kernel(%x)
    // error: the custom call 'my_kernel' is unknown
    ```
  }];
}
