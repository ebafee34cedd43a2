#ifndef PLAIT_STABLEHLO_ATTRIBUTES
#define PLAIT_STABLEHLO_ATTRIBUTES

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/EnumAttr.td"
include "mlir/IR/OpBase.td"
include "mlir/IR/TensorEncoding.td"

def Stablehlo_Dialect : Dialect {
  let name = "stablehlo";
  let cppNamespace = "::plait::stablehlo";
  let summary = "The ops of the StableHLO specification, with symbolic sizes";
  let description = [{
    Names and syntax are the specification's. Beyond it, an op that needs a static result there
    may have symbolic sizes here, and offsets, pads and slice sizes may be symbolic, so that each
    `dynamic_*` op can merge with its static twin.
  }];
  let dependentDialects = ["::mlir::quant::QuantDialect", "::plait::SizesDialect"];
  let useDefaultTypePrinterParser = 1;
  let hasConstantMaterializer = 1;
  let extraClassDeclaration = [{
    void registerAttributesAndTypes();
    void registerOperations();

    ::mlir::Attribute parseAttribute(::mlir::DialectAsmParser &parser,
                                     ::mlir::Type type) const override;
    void printAttribute(::mlir::Attribute attribute,
                        ::mlir::DialectAsmPrinter &printer) const override;
    std::optional<ParseOpHook> getParseOperationHook(::llvm::StringRef name) const override;
  }];
}

def Token : TypeDef<Stablehlo_Dialect, "Token"> {
  let mnemonic = "token";
  let summary = "token";
}

def Future : TypeDef<Stablehlo_Dialect, "Future"> {
  let mnemonic = "future";
  let summary = "future";
  let parameters = (ins ArrayRefParameter<"::mlir::Type">:$types);
  let assemblyFormat = "`<` $types `>`";
  let genVerifyDecl = 1;
}

// The cases are numbered as in portable bytecode.
class Stablehlo_Enum<string name, list<string> names, int first = 0>
    : I32EnumAttr<name, name,
                  !foreach(i, !range(names), I32EnumAttrCase<names[i], !add(first, i)>)> {
  let cppNamespace = Stablehlo_Dialect.cppNamespace;
  let genSpecializedAttr = 0;
}

def ComparisonDirection
    : Stablehlo_Enum<"ComparisonDirection", ["EQ", "NE", "GE", "GT", "LE", "LT"]>;
def ComparisonType
    : Stablehlo_Enum<"ComparisonType", ["NOTYPE", "FLOAT", "TOTALORDER", "SIGNED", "UNSIGNED"]>;
def Precision : Stablehlo_Enum<"Precision", ["DEFAULT", "HIGH", "HIGHEST"]>;
def FftType : Stablehlo_Enum<"FftType", ["FFT", "IFFT", "RFFT", "IRFFT"]>;
def RngAlgorithm : Stablehlo_Enum<"RngAlgorithm", ["DEFAULT", "THREE_FRY", "PHILOX"]>;
def RngDistribution : Stablehlo_Enum<"RngDistribution", ["UNIFORM", "NORMAL"], 1>;
def Transpose
    : Stablehlo_Enum<"Transpose", ["TRANSPOSE_INVALID", "NO_TRANSPOSE", "TRANSPOSE", "ADJOINT"]>;
def ResultAccuracyMode : Stablehlo_Enum<"ResultAccuracyMode", ["DEFAULT", "HIGHEST", "TOLERANCE"]>;

def ComparisonDirectionAttr
    : EnumAttr<Stablehlo_Dialect, ComparisonDirection, "comparison_direction">;
def ComparisonTypeAttr : EnumAttr<Stablehlo_Dialect, ComparisonType, "comparison_type">;
def PrecisionAttr : EnumAttr<Stablehlo_Dialect, Precision, "precision">;
def FftTypeAttr : EnumAttr<Stablehlo_Dialect, FftType, "fft_type">;
def RngAlgorithmAttr : EnumAttr<Stablehlo_Dialect, RngAlgorithm, "rng_algorithm">;
def RngDistributionAttr : EnumAttr<Stablehlo_Dialect, RngDistribution, "rng_distribution">;
def TransposeAttr : EnumAttr<Stablehlo_Dialect, Transpose, "transpose">;
def ResultAccuracyModeAttr
    : EnumAttr<Stablehlo_Dialect, ResultAccuracyMode, "result_accuracy_mode"> {
  let assemblyFormat = "`<` $value `>`";
}

def PrecisionConfigAttr : TypedArrayAttrBase<PrecisionAttr, "a list of precisions">;

class Stablehlo_Attr<string name, string attrMnemonic, list<Trait> traits = []>
    : AttrDef<Stablehlo_Dialect, name, traits> {
  let mnemonic = attrMnemonic;
  let assemblyFormat = "`<` struct(params) `>`";
}

def Dimension : DefaultValuedParameter<"int64_t", "0">;
def Dimensions : OptionalArrayRefParameter<"int64_t"> {
  let parser = "::plait::stablehlo::parseIntegers($_parser)";
  let printer = "$_printer << '[' << $_self << ']'";
}

def DotDimensionNumbers : Stablehlo_Attr<"DotDimensionNumbers", "dot"> {
  let parameters = (ins
    Dimensions:$lhs_batching_dimensions, Dimensions:$rhs_batching_dimensions,
    Dimensions:$lhs_contracting_dimensions, Dimensions:$rhs_contracting_dimensions);
}

def DotAlgorithm : Stablehlo_Attr<"DotAlgorithm", "dot_algorithm"> {
  let parameters = (ins
    "::mlir::Type":$lhs_precision_type, "::mlir::Type":$rhs_precision_type,
    "::mlir::Type":$accumulation_type, "int64_t":$lhs_component_count,
    "int64_t":$rhs_component_count, "int64_t":$num_primitive_operations,
    "bool":$allow_imprecise_accumulation);
  let genVerifyDecl = 1;
}

def GatherDimensionNumbers : Stablehlo_Attr<"GatherDimensionNumbers", "gather"> {
  let parameters = (ins
    Dimensions:$offset_dims, Dimensions:$collapsed_slice_dims,
    Dimensions:$operand_batching_dims, Dimensions:$start_indices_batching_dims,
    Dimensions:$start_index_map, Dimension:$index_vector_dim);
}

def ScatterDimensionNumbers : Stablehlo_Attr<"ScatterDimensionNumbers", "scatter"> {
  let parameters = (ins
    Dimensions:$update_window_dims, Dimensions:$inserted_window_dims,
    Dimensions:$input_batching_dims, Dimensions:$scatter_indices_batching_dims,
    Dimensions:$scatter_dims_to_operand_dims, Dimension:$index_vector_dim);
}

def ConvDimensionNumbers : Stablehlo_Attr<"ConvDimensionNumbers", "conv"> {
  let description = [{
    `#stablehlo.conv<[b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f]>` gives the role of each dimension
    of the input, the kernel and the output.
  }];
  let parameters = (ins
    Dimension:$input_batch_dimension, Dimension:$input_feature_dimension,
    Dimensions:$input_spatial_dimensions,
    Dimension:$kernel_input_feature_dimension, Dimension:$kernel_output_feature_dimension,
    Dimensions:$kernel_spatial_dimensions,
    Dimension:$output_batch_dimension, Dimension:$output_feature_dimension,
    Dimensions:$output_spatial_dimensions);
  let assemblyFormat = ?;
  let hasCustomAssemblyFormat = 1;
}

def TypeExtensions : Stablehlo_Attr<"TypeExtensions", "bounds",
                                    [DeclareAttrInterfaceMethods<VerifiableTensorEncoding>]> {
  let summary = "As a tensor's encoding, an upper bound or `?` for each dimension";
  let parameters = (ins ArrayRefParameter<"int64_t">:$bounds);
  let assemblyFormat = ?;
  let hasCustomAssemblyFormat = 1;
}

def Tolerance : DefaultValuedParameter<"::mlir::FloatAttr", "::mlir::FloatAttr()">;

def ResultAccuracy : Stablehlo_Attr<"ResultAccuracy", "result_accuracy"> {
  let parameters = (ins Tolerance:$atol, Tolerance:$rtol,
                        DefaultValuedParameter<"int64_t", "0">:$ulps,
                        "ResultAccuracyModeAttr":$mode);
  let genVerifyDecl = 1;
}

def OutputOperandAlias : Stablehlo_Attr<"OutputOperandAlias", "output_operand_alias"> {
  let parameters = (ins
    Dimensions:$output_tuple_indices, "int64_t":$operand_index, Dimensions:$operand_tuple_indices);
}

def ChannelHandle : Stablehlo_Attr<"ChannelHandle", "channel_handle"> {
  let parameters = (ins "int64_t":$handle, "int64_t":$type);
}

def SubAxisInfo : Stablehlo_Attr<"SubAxisInfo", "sub_axis_info"> {
  let parameters = (ins "int64_t":$pre_size, "int64_t":$size);
  let assemblyFormat = "`(` $pre_size `)` `` $size";
}

def AxisRef : Stablehlo_Attr<"AxisRef", "axis_ref"> {
  let parameters = (ins
    StringRefParameter<>:$name, OptionalParameter<"SubAxisInfoAttr">:$sub_axis_info);
}

def MeshAxis : Stablehlo_Attr<"MeshAxis", "mesh_axis"> {
  let parameters = (ins StringRefParameter<>:$name, "int64_t":$size);
}

def Mesh : Stablehlo_Attr<"Mesh", "mesh"> {
  let parameters = (ins OptionalArrayRefParameter<"MeshAxisAttr">:$axes,
                        OptionalParameter<"::mlir::DenseIntElementsAttr">:$device_ids);
  let assemblyFormat = [{
    `<` `axes` `=` `[` (`]`) : ($axes^ `]`)? (`,` `device_ids` `=` $device_ids^)? `>`
  }];
}

def ReplicaGroupMeshAxes : Stablehlo_Attr<"ReplicaGroupMeshAxes", "replica_group_mesh_axes"> {
  let summary = "The groups of devices that differ only along some axes of a mesh";
  let description = "The mesh is a `#stablehlo.mesh` or a symbol.";
  let parameters = (ins "::mlir::Attribute":$mesh, "::mlir::ArrayAttr":$axes);
  let genVerifyDecl = 1;
}

def Sharding : Stablehlo_Attr<"Sharding", "plait_sharding"> {
  let summary = "Which part of a tensor each rank holds";
  let description = [{
    Each dimension is cut into equal `parts`, and `axes` says in words by which axes of the mesh.
    Each row of `holders` is one copy of the tensor: the ranks that have its shards, in row-major
    order.
  }];
  let parameters = (ins "::mlir::DenseI64ArrayAttr":$parts, "::mlir::ArrayAttr":$axes,
                        "::mlir::DenseIntElementsAttr":$holders);
  let assemblyFormat = "`<` $parts $axes $holders `>`";
  let genVerifyDecl = 1;
}

#endif
