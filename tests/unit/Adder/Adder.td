include "Plan/IR/Interfaces.td"
include "mlir/IR/AttrTypeBase.td"

def Adder_Dialect : Dialect {
  let name = "adder";
  let cppNamespace = "::plait::adder";
  let summary = "The smallest whole backend: it adds and negates vectors of f32";
  let useDefaultAttributePrinterParser = 1;
}

def BackendAttr : AttrDef<Adder_Dialect, "Backend",
                          [DeclareAttrInterfaceMethods<BackendAttrInterface, ["addRewrites"]>]> {
  let mnemonic = "backend";
}
