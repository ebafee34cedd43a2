include "Plan/IR/Enums.td"
include "Plan/IR/Interfaces.td"
include "Sizes/SizesDialect.td"
include "mlir/IR/BuiltinAttributeInterfaces.td"
include "mlir/IR/SymbolInterfaces.td"
include "mlir/Interfaces/ControlFlowInterfaces.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Plan_Dialect : Dialect {
  let name = "plan";
  let cppNamespace = "::plait::plan";
  let summary = "What runs on which backend, and in which memory";
  let dependentDialects = ["::mlir::func::FuncDialect", "::mlir::scf::SCFDialect",
                           "::plait::SizesDialect"];
  let extraClassDeclaration = [{
    ::mlir::Attribute parseAttribute(::mlir::DialectAsmParser &parser,
                                     ::mlir::Type type) const override;
    void printAttribute(::mlir::Attribute attribute,
                        ::mlir::DialectAsmPrinter &printer) const override;
  }];
}

def CopyReasonAttr : EnumAttr<Plan_Dialect, CopyReason, "reason">;

def SpaceAttr : EnumAttr<Plan_Dialect, Space, "space">;

def RefusalAttr : AttrDef<Plan_Dialect, "Refusal"> {
  let mnemonic = "refusal";
  let summary = "Why a preferred backend did not get an op";
  let parameters = (ins StringRefParameter<>:$backend, StringRefParameter<>:$op,
                        StringRefParameter<>:$reason, "::mlir::LocationAttr":$location);
  let assemblyFormat = "`<` $backend `,` $op `,` $reason `,` $location `>`";
}

def PlaceAttr : AttrDef<Plan_Dialect, "Place"> {
  let mnemonic = "place";
  let summary = "An argument, result or stack buffer, by its number, or a byte offset in the arena";
  let parameters = (ins EnumParameter<Memory>:$memory, SizeParameter:$position);
  let assemblyFormat = "`<` $memory `,` $position `>`";
}

class Plan_Op<string mnemonic, list<Trait> traits = []> : Op<Plan_Dialect, mnemonic, traits>;

class Plan_ClusterOp<string mnemonic, list<Trait> traits = []>
    : Plan_Op<mnemonic, traits # [RecursiveMemoryEffects, SingleBlock]> {
  let arguments = (ins BackendAttrInterface:$backend, Variadic<AnyRankedTensor>:$inputs);
  let results = (outs Variadic<AnyRankedTensor>:$outputs);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = [{
    $backend `ins` `(` $inputs `)` attr-dict `:` functional-type($inputs, $outputs) $region
  }];
  let hasRegionVerifier = 1;
}

def ClusterOp : Plan_ClusterOp<"cluster"> {
  let summary = "Ops that one backend runs";
  let description = [{
    The region uses outer values directly. `inputs` lists each of them once, and the region
    yields each of its values that is used outside once.
  }];
}

def ClosedClusterOp : Plan_ClusterOp<"closed_cluster", [IsolatedFromAbove]> {
  let summary = "A cluster whose inputs are the arguments of its region";
}

def YieldOp : Plan_Op<"yield", [Pure, Terminator, ReturnLike,
                                ParentOneOf<["ClusterOp", "ClosedClusterOp", "SwitchOp"]>]> {
  let summary = "Gives the outputs of a cluster or a branch";
  let arguments = (ins Variadic<AnyRankedTensor>:$values);
  let assemblyFormat = "attr-dict ($values^ `:` type($values))?";
}

def SwitchOp : Plan_Op<"switch", [RecursiveMemoryEffects,
                                  DeclareOpInterfaceMethods<BufferOpInterface>]> {
  let summary = "An `scf.index_switch` whose branches may update values in place";
  let description = [{
    Each branch gets `updated` as its arguments, and the first results replace them in their
    buffers. The default branch comes first.
  }];
  let arguments = (ins Index:$index, Variadic<AnyRankedTensor>:$updated, DenseI64ArrayAttr:$cases);
  let results = (outs Variadic<AnyRankedTensor>:$outputs);
  let regions = (region VariadicRegion<SizedRegion<1>>:$branches);
  let assemblyFormat = [{
    $index `(` $updated `)` $cases attr-dict `:` functional-type($updated, $outputs) $branches
  }];
}

def CallOp : Plan_Op<"call", [Pure, DeclareOpInterfaceMethods<BufferOpInterface>,
                              DeclareOpInterfaceMethods<SymbolUserOpInterface>]> {
  let summary = "Runs an outlined cluster or a kernel";
  let arguments = (ins SymbolRefAttr:$callee, Variadic<AnyRankedTensor>:$inputs);
  let results = (outs Variadic<AnyRankedTensor>:$outputs);
  let assemblyFormat = "$callee `(` $inputs `)` attr-dict `:` functional-type($inputs, $outputs)";
  let extraClassDeclaration = [{
    Space getSpace();
    /// Null if it is another kind of op, as a kernel is once it is native code.
    template <typename Callee = ::mlir::func::FuncOp>
    Callee findCallee(::mlir::SymbolTableCollection &symbols) {
      return symbols.lookupNearestSymbolFrom<Callee>(getOperation(), getCallee());
    }
  }];
}

def ConstantOp : Plan_Op<"constant", [Pure, AllTypesMatch<["value", "result"]>,
                                      DeclareOpInterfaceMethods<BufferOpInterface>]> {
  let summary = "Read-only data that the file holds";
  let arguments = (ins ElementsAttr:$value);
  let results = (outs AnyStaticShapeTensor:$result);
  let assemblyFormat = "attr-dict $value";
}

def PreparedOp : Plan_Op<"prepared", [Pure]> {
  let summary = "A result of the module's `prepare` function, which runs only once";
  let arguments = (ins I32Attr:$number);
  let results = (outs AnyStaticShapeTensor:$result);
  let assemblyFormat = "$number attr-dict `:` type($result)";
}

def ViewOp : Plan_Op<"view", [Pure, DeclareOpInterfaceMethods<BufferOpInterface>]> {
  let summary = "The same bytes with another shape or element type";
  let arguments = (ins AnyRankedTensor:$source);
  let results = (outs AnyRankedTensor:$result);
  let assemblyFormat = "$source attr-dict `:` type($source) `to` type($result)";
}

def TransferOp : Plan_Op<"transfer", [AllTypesMatch<["source", "result"]>]> {
  let summary = "The same value in the other memory space";
  let description = [{
    One to the host waits for all that the device has been given, and gets a place in pinned scratch.
    One to the device does not wait: its bytes pass through the runtime's own pinned memory.
  }];
  let arguments = (ins AnyRankedTensor:$source, SpaceAttr:$target);
  let results = (outs AnyRankedTensor:$result);
  let assemblyFormat = "$source `to` $target attr-dict `:` type($result)";
}

def CopyOp : Plan_Op<"copy", [AllTypesMatch<["source", "result"]>]> {
  let summary = "The same value in another buffer";
  let description = [{
    A copy that `swaps` hands a loop its next value. It moves nothing: the two buffers change
    roles for the next trip.
  }];
  let arguments = (ins AnyRankedTensor:$source,
                       DefaultValuedAttr<CopyReasonAttr, "CopyReason::HandsOn">:$reason);
  let results = (outs AnyRankedTensor:$result);
  let assemblyFormat = "$source (`,` $reason^)? attr-dict `:` type($result)";
  let extraClassDeclaration = "bool swaps() { return getReason() == CopyReason::Swaps; }";
}
