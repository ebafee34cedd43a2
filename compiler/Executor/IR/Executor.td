include "Sizes/SizesDialect.td"
include "mlir/IR/BuiltinAttributeInterfaces.td"
include "mlir/IR/SymbolInterfaces.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Executor_Dialect : Dialect {
  let name = "executor";
  let cppNamespace = "::plait::executor";
  let summary = "The host program, and what the file holds";
  let description = [{
    The host program launches native functions. Beside these ops it uses `scf` for loops and
    branches and `arith` for integers, and never computes with floats.
  }];
  let dependentDialects = ["::mlir::LLVM::LLVMDialect", "::mlir::arith::ArithDialect",
                           "::mlir::cf::ControlFlowDialect", "::mlir::scf::SCFDialect",
                           "::plait::SizesDialect"];
  let useDefaultTypePrinterParser = 1;
}

def Buffer : TypeDef<Executor_Dialect, "Buffer"> {
  let mnemonic = "buffer";
  let summary = "The address of some bytes";
}

def Key : TypeDef<Executor_Dialect, "Key"> {
  let mnemonic = "key";
  let summary = "Names a cluster in the runtime's cache of compiled code";
}

class Executor_Op<string mnemonic, list<Trait> traits = []>
    : Op<Executor_Dialect, mnemonic, traits>;

def FuncOp : Executor_Op<"func", [Symbol, IsolatedFromAbove, SingleBlock, NoTerminator]> {
  let summary = "A function with the calling convention that all native code shares";
  let arguments = (ins SymbolNameAttr:$sym_name);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = "$sym_name attr-dict-with-keyword $region";
}

def ArgumentOp : Executor_Op<"argument", [Pure]> {
  let summary = "One of the function's buffers: the arguments come first, then the results";
  let arguments = (ins I32Attr:$number);
  let results = (outs Buffer:$result);
  let assemblyFormat = "$number attr-dict";
}

def SymbolOp : Executor_Op<"symbol", [Pure]> {
  let summary = "The value of one of the module's size symbols";
  let arguments = (ins I32Attr:$number);
  let results = (outs I64:$result);
  let assemblyFormat = "$number attr-dict";
}

def BindOp : Executor_Op<"bind"> {
  let summary = "Gives a local symbol its value, or ends the call if that is not allowed";
  let arguments = (ins I32Attr:$number, I64:$value);
  let assemblyFormat = "$number `to` $value attr-dict";
}

def ScratchOp : Executor_Op<"scratch", [Pure]> {
  let summary = "A part of the function's arena, or of the call's arena on the device";
  let arguments = (ins I64:$offset, UnitAttr:$on_device);
  let results = (outs Buffer:$result);
  let assemblyFormat = "`[` $offset `]` attr-dict";
}

def StackOp : Executor_Op<"stack"> {
  let summary = "Room that lasts until the function returns. Its type tells LLVM which registers suit";
  let arguments = (ins I64Attr:$count, TypeAttr:$element);
  let results = (outs Buffer:$result);
  let assemblyFormat = "$count `of` $element attr-dict";
}

def DataOp : Executor_Op<"data", [Pure, DeclareOpInterfaceMethods<SymbolUserOpInterface>]> {
  let summary = "A part of a data segment";
  let arguments = (ins FlatSymbolRefAttr:$segment, I64Attr:$offset);
  let results = (outs Buffer:$result);
  let assemblyFormat = "$segment `[` $offset `]` attr-dict";
}

def CallOp : Executor_Op<"call", [DeclareOpInterfaceMethods<SymbolUserOpInterface>]> {
  let summary = "Runs a native function, and passes a failure on";
  let description = [{
    `kernel` is the callee's number among the module's `executor.kernel` ops, for profiles. An
    `inlined` kernel becomes part of the caller, and profiles do not see it.
  }];
  let arguments = (ins FlatSymbolRefAttr:$callee, Buffer:$scratch, Variadic<Buffer>:$buffers,
                       OptionalAttr<I32Attr>:$kernel, UnitAttr:$inlined);
  let assemblyFormat = "$callee `(` $buffers `)` `scratch` $scratch attr-dict";
}

def CompileOp : Executor_Op<"compile"> {
  let summary = "Asks for a cluster's code for this call's sizes";
  let description = [{
    `producer` names the compiler that reads `ir` and `metadata`. The status is zero if the key can
    be executed.
  }];
  let arguments = (ins StrAttr:$ir, DefaultValuedOptionalAttr<StrAttr, "\"\"">:$metadata,
                       OptionalAttr<StrAttr>:$producer);
  let results = (outs I32:$status, Key:$key);
  let assemblyFormat = "$ir attr-dict";
}

def AssertCompiledOp : Executor_Op<"assert_compiled"> {
  let summary = "Ends the call unless the status is zero";
  let arguments = (ins I32:$status);
  let assemblyFormat = "$status attr-dict";
}

def SetBoundsOp : Executor_Op<"set_bounds", [Pure]> {
  let summary = "The same buffer, marked with the largest shape of its tensor";
  let arguments = (ins Buffer:$source, DenseI64ArrayAttr:$shape);
  let results = (outs Buffer:$result);
  let assemblyFormat = "$source `,` $shape attr-dict";
}

def ExecuteOp : Executor_Op<"execute"> {
  let summary = "Runs the key's code if it is ready, and else the function `general`";
  let arguments = (ins Key:$key, FlatSymbolRefAttr:$general, Buffer:$scratch,
                       Variadic<Buffer>:$buffers);
  let assemblyFormat = "$key `or` $general `(` $buffers `)` `scratch` $scratch attr-dict";
}

def CompileAndExecuteOp : Executor_Op<"compile_and_execute"> {
  let summary = "A `compile`, its `assert_compiled`, an `execute` and its `set_bounds` in one";
  let description = [{
    `bounds` holds the largest shape of each buffer whose number is in `bounded`.
  }];
  let arguments = (ins StrAttr:$ir, StrAttr:$metadata, StrAttr:$producer, DenseI64ArrayAttr:$bounded,
                       TypedArrayAttrBase<DenseI64ArrayAttr, "shapes">:$bounds,
                       FlatSymbolRefAttr:$general, Buffer:$scratch, Variadic<Buffer>:$buffers);
  let assemblyFormat = "$ir `or` $general `(` $buffers `)` `scratch` $scratch attr-dict";
}

def TraceOp : Executor_Op<"trace"> {
  let summary = "Tells a profiler that the kernel of this number starts or, with -1, has ended";
  let arguments = (ins I64Attr:$kernel);
  let assemblyFormat = "$kernel attr-dict";
}

def CopyOp : Executor_Op<"copy"> {
  let summary = "Copies between buffers that are the same, or do not overlap";
  let arguments = (ins Buffer:$source, Buffer:$target, I64:$bytes, UnitAttr:$from_device,
                       UnitAttr:$to_device);
  let assemblyFormat = "$bytes `bytes` `from` $source `to` $target attr-dict";
}

def LoadOp : Executor_Op<"load", [MemoryEffects<[MemRead]>]> {
  let summary = "Reads the integer or the boolean that steers a loop or a branch";
  let arguments = (ins Buffer:$source);
  let results = (outs AnySignlessInteger:$result);
  let assemblyFormat = "$source attr-dict `:` type($result)";
}

def PollOp : Executor_Op<"poll"> {
  let summary = "Ends the call if its caller wants it stopped";
  let description = [{
    With `work`, the simple operations of one trip, it asks only every few microseconds.
  }];
  let arguments = (ins OptionalAttr<I64Attr>:$work);
  let assemblyFormat = "attr-dict";
}

def SegmentOp : Executor_Op<"segment", [Symbol]> {
  let summary = "Read-only data: tensors at their offsets, with zeros in between";
  let arguments = (ins SymbolNameAttr:$sym_name, I64Attr:$size, I32Attr:$alignment,
                       DenseI64ArrayAttr:$offsets, ArrayAttr:$contents, UnitAttr:$on_device);
  let assemblyFormat = [{
    $sym_name `size` $size `align` $alignment `at` $offsets $contents attr-dict
  }];
  let hasVerifier = 1;
}

def ExportOp : Executor_Op<"export"> {
  let summary = "Lets users call the native function `function`";
  let description = [{
    That function also takes a buffer for each of the module's `executor.state` ops, between the
    arguments and the results. `actual_sizes` has an entry for each result, if any has some.
    `on_device` numbers those of all these buffers that are the device's. If the function only
    `launches` work there, that can be recorded once and replayed. `uploaded` numbers the host's
    arguments that it copies there, and the first `pinned_scratch` bytes of scratch take downloads.
    A function for a mesh has a `distribution`, and for each argument and then each result a
    sharding or a unit.
  }];
  let arguments = (ins StrAttr:$name, StrAttr:$function, TypeAttrOf<FunctionType>:$signature,
                       StrArrayAttr:$argument_names, SizeAttr:$scratch, StrArrayAttr:$targets,
                       DefaultValuedOptionalAttr<StrArrayAttr, "{}">:$result_names,
                       OptionalAttr<DenseI64ArrayAttr>:$donated, OptionalAttr<StrAttr>:$tree,
                       OptionalAttr<ArrayAttr>:$actual_sizes,
                       OptionalAttr<SizeAttr>:$device_scratch,
                       OptionalAttr<DenseI64ArrayAttr>:$on_device, UnitAttr:$launches,
                       OptionalAttr<DenseI64ArrayAttr>:$uploaded,
                       OptionalAttr<SizeAttr>:$pinned_scratch,
                       OptionalAttr<DictionaryAttr>:$distribution,
                       OptionalAttr<ArrayAttr>:$shardings);
  let assemblyFormat = "$name `=` $function attr-dict";
}

def StateOp : Executor_Op<"state"> {
  let summary = "A tensor that each session keeps between calls. Without a value it starts as zeros";
  let arguments = (ins StrAttr:$name, TypeAttrOf<AnyStaticShapeTensor>:$tensor,
                       OptionalAttr<ElementsAttr>:$value);
  let assemblyFormat = "$name `:` $tensor (`=` $value^)? attr-dict";
}

def ClusterOp : Executor_Op<"cluster"> {
  let summary = "IR that the file carries, for a compiler at run time";
  let arguments = (ins StrAttr:$producer, StrAttr:$metadata, StrAttr:$ir);
  let assemblyFormat = "$producer $metadata $ir attr-dict";
}

def DeviceCodeOp : Executor_Op<"device_code", [Symbol]> {
  let summary = "The kernels that the runtime's module of this name loads, in the order of their numbers";
  let arguments = (ins SymbolNameAttr:$sym_name, StrAttr:$module, StrArrayAttr:$kernels,
                       StrAttr:$code);
  let assemblyFormat = "$sym_name `for` $module $kernels $code attr-dict";
}

def NetworkOp : Executor_Op<"network", [Symbol]> {
  let summary = "ONNX that the runtime's module `tensorrt` compiles at its first use, and runs";
  let description = [{
    Each input and output has a `name`, a `type` and a profile of its `shape`. It is a `buffer` of the
    kernel that runs the network, or else a size, with a profile of its `value`. `lines` are the source
    lines in the layers' names. An `engine` has been built ahead.
  }];
  let arguments = (ins SymbolNameAttr:$sym_name, ElementsAttr:$onnx, DictArrayAttr:$inputs,
                       DictArrayAttr:$outputs, TypeArrayAttr:$types, StrArrayAttr:$lines,
                       UnitAttr:$allows_tf32, I64Attr:$workspace, OptionalAttr<ElementsAttr>:$engine);
  let assemblyFormat = "$sym_name $onnx attr-dict";
}

def KernelOp : Executor_Op<"kernel"> {
  let summary = "Describes a kernel, or a loop that has inlined all its kernels, for profiles";
  let arguments = (ins StrAttr:$name, StrAttr:$summary, UnitAttr:$on_device);
  let assemblyFormat = "$name $summary attr-dict";
}

def ScriptOp : Executor_Op<"script"> {
  let summary = "Lua that takes the place of a function, with `stack` bytes for its stack buffers";
  let arguments = (ins StrAttr:$function, I64Attr:$stack, StrAttr:$text);
  let assemblyFormat = "$function `stack` $stack $text attr-dict";
}

def ImageOp : Executor_Op<"image"> {
  let summary = "All native functions, as position-independent machine code";
  let description = [{
    `functions` gives each name its offset and size. The 8 bytes at each of `slots` get the
    address of the import of the same number or, if its name is empty, are offset by the image's.
  }];
  let arguments = (ins DenseI8ArrayAttr:$code, DictionaryAttr:$functions,
                       DenseI64ArrayAttr:$slots, StrArrayAttr:$imports);
  let assemblyFormat = "attr-dict";
  let extraClassDeclaration = [{
    int64_t getOffsetOf(::llvm::StringRef function) {
      return getFunctions().getAs<::mlir::DenseI64ArrayAttr>(function)[0];
    }
  }];
}
