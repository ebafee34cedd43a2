// Ops that the specification lacks. Import and the passes make them.

include "StableHLO/IR/Base.td"

def ScanOp : Stablehlo_RegionOp<"plait.scan", [SameVariadicOperandSize]> {
  let summary = "The running totals along one dimension";
  let description = [{
    `result[i]` is `body(result[i - 1], input[i])`, or with `reverse` it is
    `body(input[i], result[i + 1])`. The initial values stand in beyond the row's end.
  }];
  let arguments = (ins Variadic<Tensor>:$inputs, Variadic<Scalar>:$init_values,
                       I64Attr:$dimension, BoolAttr:$reverse);
  let results = (outs Variadic<Tensor>);
  let regions = (region SizedRegion<1>:$body);
}

def SeedOp : Stablehlo_Op<"plait.seed", []> {
  let summary = "A number that differs each time the op runs";
  let description = [{
    Like an allocation it can be dropped if unused, but not merged or moved out of a loop.
  }];
  let results = (outs Res<0DTensorOf<[UI64]>, "", [MemAlloc]>:$result);
  let assemblyFormat = "attr-dict `:` type($result)";
  let hasVerifier = 0;
}

def ReinterpretOp : Stablehlo_Op<"plait.reinterpret"> {
  let summary = "The same bytes as a tensor of another type";
  let description = [{
    ```mlir
    %parts = stablehlo.plait.reinterpret %z : tensor<4xcomplex<f32>> to tensor<4x2xf32>
    ```
  }];
  let arguments = (ins Tensor:$operand);
  let results = (outs Tensor:$result);
  let assemblyFormat = "$operand attr-dict `:` type($operand) `to` type($result)";
}

def QuantizeOp : ElementwiseOp<"plait.quantize"> {
  let summary = "operand/scale + zero_point, limited to [min, max] and rounded to even";
  let arguments = (ins FloatTensor:$operand, FloatTensor:$scale, IntTensor:$zero_point,
                       I64Attr:$min, I64Attr:$max);
  let results = (outs IntTensor:$result);
}

def DequantizeOp : ElementwiseOp<"plait.dequantize"> {
  let summary = "(operand - zero_point) * scale";
  let arguments = (ins IntTensor:$operand, FloatTensor:$scale, IntTensor:$zero_point);
  let results = (outs FloatTensor:$result);
}

class ShardingOp<string mnemonic> : Stablehlo_Op<mnemonic> {
  let arguments = (ins Tensor:$operand, Sharding:$sharding);
  let results = (outs Tensor:$result);
  let assemblyFormat = "$operand `by` $sharding attr-dict `:` type($operand) `to` type($result)";
}

def ShardOp : ShardingOp<"plait.shard"> {
  let summary = "This rank's part of a tensor that every rank has whole";
}

def UnshardOp : ShardingOp<"plait.unshard"> {
  let summary = "The whole tensor of which each rank has a part";
}

def SendToOp : Stablehlo_Op<"plait.send", []> {
  let summary = "A `send` of one tensor between pairs of ranks, without tokens";
  let arguments = (ins Tensor:$operand, I32Attr:$channel, I64ElementsAttr:$source_target_pairs);
}

def ReceiveOp : Stablehlo_Op<"plait.receive", []> {
  let summary = "The `recv` that matches it. A rank that is no target gets zeros";
  let arguments = (ins I32Attr:$channel, I64ElementsAttr:$source_target_pairs);
  let results = (outs Tensor:$result);
}

// Not speculatable: it can fail, and its library need not be there while compiling.
def LibraryCallOp : Stablehlo_Op<"plait.library_call", [NoMemoryEffect]> {
  let summary = "Calls a function of one of the runtime's modules";
  let description = [{
    `function` is the module's name, a dot, and the function's. It gets dense, row-major buffers,
    their shapes and the options. It writes all of each result and nothing else.
    ```mlir
    %l, %info = stablehlo.plait.library_call "lapack.spotrf"(%a) options [76]
        : (tensor<1x4x4xf32>) -> (tensor<1x4x4xf32>, tensor<1x1x1xi32>)
    ```
  }];
  let arguments = (ins StrAttr:$function, Variadic<Tensor>:$inputs, DenseI64ArrayAttr:$options);
  let results = (outs Variadic<Tensor>);
  let assemblyFormat = [{
    $function `` `(` $inputs `)` `options` $options attr-dict `:` functional-type(operands, results)
  }];
  let hasVerifier = 0;
}
