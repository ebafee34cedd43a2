include "mlir/Pass/PassBase.td"

def InlinePass : Pass<"stablehlo-inline", "::mlir::ModuleOp"> {
  let summary = "Leaves one function: the entry, with every call inlined";
  let description = [{
    Calls and composites are replaced by their bodies, located at their call sites.
    `optimization_barrier` and the calls that only annotate a tensor are dropped, and `if` becomes
    `case`. A `case` whose index follows from constants, as a choice of platform does, becomes its
    branch.

    JAX passes each of its symbols to the wrapped function as a named argument. A custom call keeps
    the name for `stablehlo-infer-sizes`. The reducer of a custom call also stays until then.

    ```mlir
    %1 = call @wrapped(%n, %x)  // @wrapped(%n {jax.global_constant = "n"}, %x) negates %x
    ```
    becomes
    ```mlir
    stablehlo.custom_call @plait.name_size(%n) {backend_config = "n", has_side_effect = true}
    %1 = stablehlo.negate %x
    ```
  }];
  let options = [
    Option<"entry", "entry", "std::string", "",
           "The function to keep. By default `main`, or else the only public one">
  ];
  let dependentDialects = ["::plait::stablehlo::StablehloDialect"];
}

def ConvertMixedOpsPass : Pass<"stablehlo-convert-mixed-ops", "::mlir::ModuleOp"> {
  let summary = "Rewrites the `arith`, `math`, `tensor` and `shape` ops that torch-mlir mixes in";
  let description = [{
    Scalars become tensors of rank 0, and `index` becomes `i64`. Constraints on shapes become
    assertions, and the regions that assume them are inlined. Any other op of those dialects, or of
    `scf`, is refused by name.

    ```mlir
    %n = tensor.dim %x, %zero : tensor<?xf32>
    %m = arith.muli %n, %n : index
    ```
    becomes
    ```mlir
    %0 = stablehlo.get_dimension_size %x, dim = 0
    %n = stablehlo.convert %0 : (tensor<i32>) -> tensor<i64>
    %m = stablehlo.multiply %n, %n : tensor<i64>
    ```
  }];
  let dependentDialects = ["::plait::stablehlo::StablehloDialect"];
}

def FlattenTuplesPass : Pass<"stablehlo-flatten-tuples", "::mlir::ModuleOp"> {
  let summary = "Replaces each tuple by its tensors, and drops tokens";
  let description = [{
    The entry's arguments and results are flattened too, depth first. Ops with effects keep their
    order without tokens, since no pass moves them.

    ```mlir
    func.func @main(%t: tuple<A, tuple<B>>, %token: !stablehlo.token) -> tuple<B> {
      %0 = stablehlo.get_tuple_element %t[1]
      return %0
    ```
    becomes
    ```mlir
    func.func @main(%a: A, %b: B) -> B {
      return %b
    ```
  }];
  let options = [
    Option<"keepTokens", "keep-tokens", "bool", "false",
           "Leave a `tensor<0xi1>` for each token that the entry takes or gives">
  ];
  let dependentDialects = ["::plait::stablehlo::StablehloDialect"];
}

def UpgradeLegacyOpsPass : Pass<"stablehlo-upgrade-legacy-ops", "::mlir::ModuleOp"> {
  let summary = "Rewrites the ops that the specification has dropped";
  let description = [{
    These are `broadcast`, `dot`, `einsum`, `unary_einsum` and `torch_index_select`.

    ```mlir
    %0 = stablehlo.einsum %a, %b, config = "ij,jk->ki"
    ```
    becomes
    ```mlir
    %0 = stablehlo.dot_general %a, %b, contracting_dims = [1] x [0]
    %1 = stablehlo.transpose %0, dims = [1, 0]
    ```
  }];
}

def ReplaceCustomCallsPass : Pass<"stablehlo-replace-custom-calls", "::mlir::ModuleOp"> {
  let summary = "Rewrites those of JAX's custom calls that ordinary ops can do";
  let description = [{
    These are its kernels for lgamma and digamma, `AllocateBuffer`, which gives zeros, and `dce_sink`.
    `plait.check`, and the calls that the option names, are marked `plait.handled` instead.

    ```mlir
    %0 = stablehlo.custom_call @cpu_lgamma_ffi(%x)
    ```
    becomes
    ```mlir
    %0 = chlo.lgamma %x
    ```
  }];
  let options = [
    ListOption<"handled", "handled", "std::string", "The calls that will have a handler">,
    Option<"backendPrefix", "backend-prefix", "std::string", "",
           "How the calls start that a backend will take">
  ];
  let dependentDialects = ["::plait::chlo::ChloDialect"];
}

def VerifyInputPass : Pass<"stablehlo-verify-input", "::mlir::ModuleOp"> {
  let summary = "Refuses what upstream reads, but the specification gives no way to run";
  let description = [{
    That is: buffers, futures, sparse and unranked tensors, reductions that combine more than
    scalars, and a `compare` whose comparison type does not suit its elements.

    ```mlir
    %0 = stablehlo.custom_call @CreateBuffer() : () -> memref<4xf32>
    // error: the type 'memref<4xf32>' is not supported; only dense tensors with a rank are
    ```
  }];
}
