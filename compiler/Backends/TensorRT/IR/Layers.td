// TensorRT's layers. Where MLIR-TensorRT has the same layer, the names and the syntax are its.

include "Backends/TensorRT/IR/Dialect.td"
include "Sizes/SizesDialect.td"
include "mlir/IR/BuiltinAttributeInterfaces.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

class Of<list<Type> elements> : ConfinedType<RankedTensorOf<elements>,
    [CPred<"::llvm::cast<::mlir::ShapedType>($_self).getRank() <= 8">],
    RankedTensorOf<elements>.summary # ", of rank 8 or less", "::mlir::RankedTensorType">;
def Floats : Of<[F32, F16, BF16]>;
def Integers : Of<[I32, I64]>;
def Numbers : Of<[F32, F16, BF16, I32, I64]>;
def Values : Of<[F32, F16, BF16, I32, I64, I1]>;
def Stored : Of<[F32, F16, BF16, I32, I64, I1, I8, UI8]>;
// Its elements must follow from the program's sizes.
def ShapeTensor : RankedTensorOf<[AnyInteger]>;

class Layer<string mnemonic, list<Trait> traits = []>
    : Op<TensorRT_Dialect, mnemonic, traits # [Pure]> {
  let hasVerifier = 1;
  let extraClassDefinition = [{
    ::llvm::LogicalResult $cppClass::verify() { return verifyLayer(*this); }
  }];
}
class Same<list<string> names> : AllElementTypesMatch<names>;
defvar InsFormat = "attr-dict `ins` `(` operands `:` type(operands) `)` `->` type(results)";

def ConstantOp : Layer<"constant", [AllTypesMatch<["weights", "result"]>]> {
  let arguments = (ins ElementsAttr:$weights);
  let results = (outs Stored:$result);
  let assemblyFormat = "attr-dict $weights";
}

def IotaOp : Layer<"iota"> {
  let summary = "The vector 0, 1, 2, ...";
  let arguments = (ins Optional<ShapeTensor>:$shape);
  let results = (outs 1DTensorOf<[I32]>:$result);
  let assemblyFormat = "(`shape` `(` $shape^ `:` type($shape) `)`)? attr-dict `:` type($result)";
}

def ShapeOp : Layer<"shape"> {
  let arguments = (ins Stored:$input);
  let results = (outs 1DTensorOf<[I32, I64]>:$result);
  let assemblyFormat = "attr-dict $input `:` type($input) `->` type($result)";
}

// Elementwise. Operands have one rank, and a dimension of 1 is repeated.

def UnaryOp : Layer<"unary", [AllTypesMatch<["input", "result"]>]> {
  let arguments = (ins Values:$input, UnaryOperationAttr:$unaryOperation);
  let results = (outs Values:$result);
  let assemblyFormat = "attr-dict $input `:` type($input)";
}

def IsNaNOp : Layer<"is_nan"> {
  let arguments = (ins Floats:$input);
  let results = (outs Of<[I1]>:$result);
  let assemblyFormat = "attr-dict $input `:` type($input) `->` type($result)";
}

def ActivationOp : Layer<"activation", [AllTypesMatch<["input", "result"]>]> {
  let arguments = (ins Floats:$input, ActivationTypeAttr:$activationType,
                       OptionalAttr<F32Attr>:$alpha);
  let results = (outs Floats:$result);
  let assemblyFormat = "attr-dict $input `:` type($input)";
}

def ElementWiseOp : Layer<"element_wise", [Same<["input1", "input2"]>]> {
  let arguments = (ins Values:$input1, Values:$input2, ElementWiseOperationAttr:$operation_kind);
  let results = (outs Values:$result);
  let assemblyFormat = [{
    attr-dict $operation_kind `(` operands `:` type(operands) `)` `->` type(results)
  }];
}

def SelectOp : Layer<"select", [Same<["thenInput", "elseInput", "result"]>]> {
  let arguments = (ins Of<[I1]>:$condition, Numbers:$thenInput, Numbers:$elseInput);
  let results = (outs Numbers:$result);
  let assemblyFormat = InsFormat;
}

def CastOp : Layer<"cast"> {
  let arguments = (ins Stored:$input);
  let results = (outs Stored:$result);
  let assemblyFormat = "attr-dict $input `:` type($input) `to` type($result)";
}

class QuantizationLayer<string mnemonic, Type from, Type to> : Layer<mnemonic> {
  let description = "The scale is a scalar, or a vector along `axis`. There is no zero point.";
  let arguments = (ins from:$input, Of<[F32]>:$scale, OptionalAttr<I32Attr>:$axis);
  let results = (outs to:$result);
  let assemblyFormat = [{
    attr-dict `in` `(` $input `:` type($input) `)` `scale` `(` $scale `:` type($scale) `)`
    `->` type($result)
  }];
}
def QuantizeOp : QuantizationLayer<"quantize", Of<[F32]>, Of<[I8]>>;
def DequantizeOp : QuantizationLayer<"dequantize", Of<[I8]>, Of<[F32]>>;

// Products and windows. Images have their channels second.

def MatrixMultiplyOp : Layer<"matrix_multiply", [Same<["input0", "input1", "result"]>]> {
  let arguments = (ins Floats:$input0, Floats:$input1, MatrixOperationAttr:$op0,
                       MatrixOperationAttr:$op1);
  let results = (outs Floats:$result);
  let assemblyFormat = InsFormat;
}

def ConvolutionOp : Layer<"convolution", [Same<["input", "kernel", "result"]>]> {
  let arguments = (ins Floats:$input, Floats:$kernel, Optional<Floats>:$bias,
                       DenseI64ArrayAttr:$stride, DenseI64ArrayAttr:$pre_padding,
                       DenseI64ArrayAttr:$post_padding, DefaultValuedAttr<UI32Attr, "1">:$num_groups,
                       OptionalAttr<DenseI64ArrayAttr>:$dilation);
  let results = (outs Floats:$result);
  let assemblyFormat = [{
    attr-dict `in` `(` $input `:` type($input) `)` `kernel` `(` $kernel `:` type($kernel) `)`
    (`bias` `(` $bias^ `:` type($bias) `)`)? `->` type($result)
  }];
}

def PoolingOp : Layer<"pooling", [Same<["input", "result"]>]> {
  let arguments = (ins Floats:$input, DenseI64ArrayAttr:$windowSize, DenseI64ArrayAttr:$stride,
                       DenseI64ArrayAttr:$prePadding, DenseI64ArrayAttr:$postPadding,
                       PoolingTypeAttr:$poolingType,
                       DefaultValuedAttr<BoolAttr, "true">:$averageCountExcludesPadding);
  let results = (outs Floats:$result);
  let assemblyFormat = InsFormat;
}

// Along dimensions.

def ReduceOp : Layer<"reduce", [Same<["input", "result"]>]> {
  let arguments = (ins Numbers:$input, DenseI64ArrayAttr:$reduceAxes,
                       DefaultValuedAttr<BoolAttr, "false">:$keepDimensions,
                       ReduceOperationAttr:$reduceOperation);
  let results = (outs Numbers:$result);
  let assemblyFormat = "$reduceOperation $input attr-dict `:` type($input) `->` type($result)";
}

def CumulativeSumOp : Layer<"cumulative_sum", [AllTypesMatch<["input", "result"]>]> {
  let arguments = (ins Floats:$input, I64Attr:$axis, DefaultValuedAttr<BoolAttr, "false">:$reverse);
  let results = (outs Floats:$result);
  let assemblyFormat = "attr-dict $input `:` type($input)";
}

def SoftmaxOp : Layer<"softmax", [AllTypesMatch<["input", "result"]>]> {
  let arguments = (ins Floats:$input, I64Attr:$axis);
  let results = (outs Floats:$result);
  let assemblyFormat = "attr-dict $input `:` type($input)";
}

def NormalizationOp : Layer<"normalization", [Same<["input", "scale", "bias", "result"]>]> {
  let summary = "A layer norm over the last few dimensions, which `axis` lists";
  let arguments = (ins Floats:$input, Floats:$scale, Floats:$bias, DenseI64ArrayAttr:$axis,
                       DefaultValuedAttr<F32Attr, "1e-5">:$eps);
  let results = (outs Floats:$result);
  let assemblyFormat = [{
    attr-dict `(` $input `:` type($input) `,` $scale `:` type($scale) `,` $bias `:` type($bias) `)`
    `->` type($result)
  }];
}

def TopKOp : Layer<"top_k", [Same<["input", "values"]>]> {
  let arguments = (ins Numbers:$input, I64Attr:$k, I64Attr:$axis, TopKOperationAttr:$topkOperation);
  let results = (outs Numbers:$values, Of<[I32]>:$indices);
  let assemblyFormat = "$topkOperation attr-dict $input `:` type($input) `->` type(results)";
  let extraClassDeclaration = "static constexpr int64_t kMaxCount = 3840;";
}

// Shuffles. Once sizes are known, a result's type takes the place of `shape`.

def TransposeOp : Layer<"transpose", [Same<["input", "result"]>]> {
  let arguments = (ins Values:$input, AffineMapAttr:$permutation);
  let results = (outs Values:$result);
  let assemblyFormat = "attr-dict $input `:` type($input) `to` type($result)";
  let extraClassDeclaration = [{
    /// For each dimension of the result, that of the input.
    ::llvm::SmallVector<int64_t> getOrder() {
      return ::llvm::map_to_vector(getPermutation().getResults(), [](::mlir::AffineExpr x) {
        return int64_t{::llvm::cast<::mlir::AffineDimExpr>(x).getPosition()};
      });
    }
  }];
}

def ReshapeOp : Layer<"reshape", [Same<["input", "result"]>]> {
  let arguments = (ins Values:$input, Optional<ShapeTensor>:$shape);
  let results = (outs Values:$result);
  let assemblyFormat = [{
    $input (`shape` `(` $shape^ `:` type($shape) `)`)? attr-dict `:` type($input) `to` type($result)
  }];
}

def BroadcastOp : Layer<"broadcast", [Same<["input", "result"]>]> {
  let arguments = (ins Values:$input, Optional<ShapeTensor>:$shape,
                       DenseI64ArrayAttr:$broadcast_dims);
  let results = (outs Values:$result);
  let assemblyFormat = [{
    $input `broadcast_dims` `` custom<Dimensions>($broadcast_dims)
    (`shape` `(` $shape^ `:` type($shape) `)`)? attr-dict `:` type($input) `to` type($result)
  }];
}

def SliceOp : Layer<"slice", [Same<["input", "result"]>, AttrSizedOperandSegments]> {
  let summary = "`%x[start][size][stride]`, of which the first two may be tensors";
  let arguments = (ins Values:$input, Optional<ShapeTensor>:$start, Optional<ShapeTensor>:$size,
                       OptionalAttr<SizeListAttr>:$static_start,
                       OptionalAttr<SizeListAttr>:$static_size, DenseI64ArrayAttr:$stride);
  let results = (outs Values:$result);
  let assemblyFormat = [{
    $input `` custom<Sizes>($start, type($start), $static_start)
    `` custom<Sizes>($size, type($size), $static_size) `` $stride
    attr-dict `:` type($input) `to` type($result)
  }];
}

def PadOp : Layer<"pad", [Same<["input", "fill", "result"]>]> {
  let arguments = (ins Numbers:$input, 0DTensorOf<[AnyType]>:$fill, SizeListAttr:$before,
                       SizeListAttr:$after);
  let results = (outs Numbers:$result);
  let assemblyFormat = InsFormat;
}

def ConcatenationOp : Layer<"concatenation", [SameOperandsAndResultElementType]> {
  let arguments = (ins Variadic<Values>:$inputs, I32Attr:$axis);
  let results = (outs Values:$result);
  let assemblyFormat = InsFormat;
}

// Indexing. Every index must lie inside its dimension.

def GatherOp : Layer<"gather", [Same<["data", "result"]>]> {
  let arguments = (ins Values:$data, Integers:$indices, I64Attr:$axis);
  let results = (outs Values:$result);
  let assemblyFormat = InsFormat;
}

def GatherElementsOp : Layer<"gather_elements", [Same<["data", "result"]>]> {
  let arguments = (ins Values:$data, Integers:$indices, I64Attr:$axis);
  let results = (outs Values:$result);
  let assemblyFormat = InsFormat;
}

def ScatterNDOp : Layer<"scatter_nd", [AllTypesMatch<["data", "result"]>, Same<["data", "updates"]>]> {
  let arguments = (ins Numbers:$data, Integers:$indices, Numbers:$updates);
  let results = (outs Numbers:$result);
  let assemblyFormat = [{
    attr-dict `data` `(` $data `:` type($data) `)` `indices` `(` $indices `:` type($indices) `)`
    `updates` `(` $updates `:` type($updates) `)`
  }];
}

def OpaquePluginOp : Layer<"opaque_plugin"> {
  let summary = "A layer from TensorRT's registry of plugins, with `creator_params` as its fields";
  let arguments = (ins StrAttr:$plugin_name, StrAttr:$plugin_version, StrAttr:$plugin_namespace,
                       DictionaryAttr:$creator_params, Variadic<Stored>:$inputs);
  let results = (outs Variadic<Stored>:$outputs);
  let assemblyFormat = "attr-dict `(` $inputs `)` `:` functional-type($inputs, $outputs)";
}

// Control flow.

def IfOp : Layer<"if", [SingleBlock]> {
  let arguments = (ins 0DTensorOf<[I1]>:$condition);
  let results = (outs Variadic<Values>:$outputs);
  let regions = (region SizedRegion<1>:$trueRegion, SizedRegion<1>:$falseRegion);
  let assemblyFormat = [{
    `(` $condition `:` type($condition) `)` attr-dict `->` type($outputs)
    $trueRegion `else` $falseRegion
  }];
}

def WhileOp : Layer<"while", [SingleBlock]> {
  let summary = "A loop whose values keep their shapes";
  let arguments = (ins Variadic<Values>:$inputs);
  let results = (outs Variadic<Values>:$outputs);
  let regions = (region SizedRegion<1>:$condRegion, SizedRegion<1>:$bodyRegion);
  let assemblyFormat = [{
    attr-dict `(` $inputs `:` type($inputs) `)` `->` type($outputs) $condRegion `,` $bodyRegion
  }];
}

def ConditionOp : Op<TensorRT_Dialect, "condition", [Pure, Terminator, HasParent<"WhileOp">]> {
  let summary = "Says whether a loop goes on, and hands on the arguments of its region";
  let arguments = (ins 0DTensorOf<[I1]>:$condition, Variadic<Values>:$args);
  let assemblyFormat = [{
    `(` $condition `:` type($condition) `)` attr-dict ($args^ `:` type($args))?
  }];
}

def YieldOp : Op<TensorRT_Dialect, "yield", [Pure, Terminator, ParentOneOf<["IfOp", "WhileOp"]>]> {
  let arguments = (ins Variadic<Values>:$values);
  let assemblyFormat = "attr-dict ($values^ `:` type($values))?";
}
