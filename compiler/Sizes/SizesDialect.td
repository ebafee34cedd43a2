#ifndef PLAIT_SIZES_DIALECT
#define PLAIT_SIZES_DIALECT

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/EnumAttr.td"
include "mlir/IR/OpBase.td"

def Sizes_Dialect : Dialect {
  let name = "plait";
  let cppNamespace = "::plait";
  let summary = "Symbolic sizes";
  let useDefaultAttributePrinterParser = 1;
}

class Sizes_Attr<string name, string attrMnemonic> : AttrDef<Sizes_Dialect, name> {
  let mnemonic = attrMnemonic;
}

def SizeParameter : AttrParameter<"::plait::Size", "a size", "const ::plait::Size &"> {
  let parser = "::plait::parseSize($_parser)";
  let printer = "$_printer.getStream() << $_self";
}

def ShapeParameter : AttrParameter<"::plait::Shape", "sizes", "::llvm::ArrayRef<::plait::Size>"> {
  let cppStorageType = "::plait::Shape";
  let parser = "::plait::parseShape($_parser)";
  let printer = "::plait::printShape($_printer, $_self)";
}

def SizeAttr : Sizes_Attr<"Size", "size"> {
  let summary = "A symbolic integer";
  let parameters = (ins SizeParameter:$value);
  let assemblyFormat = "`<` $value `>`";
  let returnType = "::plait::Size";
  let convertFromStorage = "$_self.getValue()";
  let constBuilderCall = "::plait::SizeAttr::get($_builder.getContext(), $0)";
}

def SizesAttr : Sizes_Attr<"Sizes", "sizes"> {
  let summary = "A list of symbolic integers";
  let description = [{
    As a tensor's encoding it gives every dimension:
    `tensor<?x3xf32, #plait.sizes<[2*n + 1, 3]>>`. A static tensor has no encoding.
  }];
  let parameters = (ins ShapeParameter:$values);
  let assemblyFormat = "`<` $values `>`";
}

// Lets one op serve static and symbolic offsets alike.
def SizeListAttr : Attr<Or<[DenseI64ArrayAttr.predicate, SizesAttr.predicate]>,
                        "an i64 array or a list of sizes"> {
  let storageType = "::mlir::Attribute";
  let returnType = "::plait::Shape";
  let convertFromStorage = "::plait::sizesIn($_self)";
  let constBuilderCall = "::plait::getSizeListAttr($_builder.getContext(), $0)";
}

def Origin : I32Enum<"Origin", "where a symbol gets its value", [
    I32EnumCase<"Dimension", 0, "dimension">,
    I32EnumCase<"Element", 1, "element">,
    I32EnumCase<"Program", 2, "program">]> {
  let cppNamespace = "::plait";
}
def OriginParameter : EnumParameter<Origin> {
  let defaultValue = "::plait::Origin::Dimension";
}

def SymbolAttr : Sizes_Attr<"Symbol", "symbol"> {
  let summary = "A named size, its range, and the argument that it is read from";
  let description = [{
    The module's `plait.symbols` lists them. Dimension `dimension` of the entry's argument
    `argument` is `scale*name + offset`, where `offset` uses only earlier symbols. With the origin
    `element`, the symbol is instead that argument's element number `dimension`.

    One with the origin `program` is *local*. It has a value only inside an op whose `plait.binds`
    names it, and is at most `limit`, a size of earlier symbols.
  }];
  let parameters = (ins
    StringRefParameter<>:$name, "int64_t":$min, "int64_t":$typical,
    DefaultValuedParameter<"int64_t", "::plait::Interval::kInfinity">:$max,
    "unsigned":$argument, "unsigned":$dimension,
    DefaultValuedParameter<"int64_t", "1">:$scale, OptionalParameter<"SizeAttr">:$offset,
    OriginParameter:$origin, OptionalParameter<"SizeAttr">:$limit);
  let assemblyFormat = [{
    `<` $name `,`
    struct($min, $typical, $max, $argument, $dimension, $scale, $offset, $origin, $limit) `>`
  }];
  let extraClassDeclaration = "bool isLocal() const { return getOrigin() == Origin::Program; }";
}

def ProfileAttr : Sizes_Attr<"Profile", "profile"> {
  let summary = "The smallest, typical and largest of each dimension or element of an argument";
  let description = [{
    `#plan.bounds` and `#tensorrt.shape_profile` are read as this. `typical` may be empty. `kind`
    is "shape" or "value", or empty where it may be either.
  }];
  let parameters = (ins "::mlir::DenseI64ArrayAttr":$min, "::mlir::DenseI64ArrayAttr":$typical,
                        "::mlir::DenseI64ArrayAttr":$max, StringRefParameter<>:$kind);
  let assemblyFormat = "`<` $min `,` $typical `,` $max `,` $kind `>`";
}

def ConstraintAttr : Sizes_Attr<"Constraint", "constraint"> {
  let summary = "A condition on sizes that is checked on entry";
  let description = [{
    The module's `plait.constraints` lists them. `{0}` in the message stands for the first value.
  }];
  let parameters = (ins
    SizeParameter:$nonNegative, StringRefParameter<>:$message, ShapeParameter:$values);
  let assemblyFormat = "`<` $nonNegative `,` $message `,` $values `>`";
}

#endif
