include "Plan/IR/Interfaces.td"
include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/EnumAttr.td"

def TensorRT_Dialect : Dialect {
  let name = "tensorrt";
  let cppNamespace = "::plait::tensorrt";
  let summary = "The backend that hands clusters to TensorRT, and the layers of its networks";
  let dependentDialects = ["::mlir::LLVM::LLVMDialect", "::plait::SizesDialect",
                           "::plait::executor::ExecutorDialect",
                           "::plait::stablehlo::StablehloDialect"];
  let extraClassDeclaration = [{
    ::mlir::Attribute parseAttribute(::mlir::DialectAsmParser &parser,
                                     ::mlir::Type type) const override;
    void printAttribute(::mlir::Attribute attribute,
                        ::mlir::DialectAsmPrinter &printer) const override;
  }];
}

def BackendAttr : AttrDef<TensorRT_Dialect, "Backend", [DeclareAttrInterfaceMethods<
    BackendAttrInterface,
    ["getAlignment", "getClusterOverhead", "getOverhead", "getSpace", "outline"]>]> {
  let mnemonic = "backend";
  let summary = "The parameters are the options of `tensorrt-convert` and `tensorrt-export`";
  let parameters = (ins StringRefParameter<"", "\"exact\"">:$precision,
                        DefaultValuedParameter<"int64_t", "0">:$workspace);
  let assemblyFormat = "(`<` struct($precision, $workspace)^ `>`)?";
}

class Choice<string name, list<string> names>
    : I32EnumAttr<name, name, !foreach(i, !range(names), I32EnumAttrCase<names[i], i>)> {
  let cppNamespace = TensorRT_Dialect.cppNamespace;
  let genSpecializedAttr = 0;
}
class ChoiceAttr<EnumInfo choice, string name> : EnumAttr<TensorRT_Dialect, choice, name> {
  let assemblyFormat = "`<` $value `>`";
}

def UnaryOperation : Choice<"UnaryOperation", [
    "kEXP", "kLOG", "kSQRT", "kRECIP", "kSIN", "kCOS", "kTAN", "kSINH", "kCOSH", "kASIN", "kACOS",
    "kATAN", "kASINH", "kACOSH", "kATANH", "kCEIL", "kFLOOR", "kERF", "kROUND", "kABS", "kNEG",
    "kSIGN", "kNOT"]>;
def ActivationType : Choice<"ActivationType", ["kRELU", "kSIGMOID", "kTANH", "kLEAKY_RELU", "kELU"]>;
def ElementWiseOperation : Choice<"ElementWiseOperation", [
    "kSUM", "kPROD", "kMAX", "kMIN", "kSUB", "kDIV", "kFLOOR_DIV", "kPOW", "kAND", "kOR", "kXOR",
    "kEQUAL", "kGREATER", "kLESS"]>;
def ReduceOperation : Choice<"ReduceOperation", ["kSUM", "kPROD", "kMAX", "kMIN", "kAVG"]>;
def TopKOperation : Choice<"TopKOperation", ["kMAX", "kMIN"]>;
def MatrixOperation : Choice<"MatrixOperation", ["kNONE", "kTRANSPOSE"]>;
def PoolingType : Choice<"PoolingType", ["kMAX", "kAVERAGE"]>;

def UnaryOperationAttr : ChoiceAttr<UnaryOperation, "unary_operation">;
def ActivationTypeAttr : ChoiceAttr<ActivationType, "activation_type">;
def ElementWiseOperationAttr : ChoiceAttr<ElementWiseOperation, "element_wise_operation">;
def ReduceOperationAttr : ChoiceAttr<ReduceOperation, "reduce_operation">;
def TopKOperationAttr : ChoiceAttr<TopKOperation, "top_k_operation">;
def MatrixOperationAttr : ChoiceAttr<MatrixOperation, "matrix_operation">;
def PoolingTypeAttr : ChoiceAttr<PoolingType, "pooling_type">;
