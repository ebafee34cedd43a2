// Sizes in MLIR: in attributes, in tensor types, and declared on the module.

#pragma once

#include "Sizes/Ranges.h"
#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

#include "Sizes/Dialect.h.inc"
#include "Sizes/Enums.h.inc"
#define GET_ATTRDEF_CLASSES
#include "Sizes/Attrs.h.inc"
#define GET_OP_CLASSES
#include "Sizes/Ops.h.inc"

namespace plait {

/// On a branching op with one branch: the local symbol that its index gives a
/// value for as long as the branch runs.
inline constexpr llvm::StringLiteral kBinds = "plait.binds";

/// The dimensions of a tensor that is static or carries its sizes.
Shape shapeOf(mlir::Type type);
inline Shape shapeOf(mlir::Value value) { return shapeOf(value.getType()); }
/// Whether `shapeOf` can answer for this type.
bool hasSizes(mlir::Type type);
mlir::RankedTensorType getTensorType(llvm::ArrayRef<Size> shape,
                                     mlir::Type element);
/// Booleans and narrower integers occupy a byte.
int64_t bytesPerElement(mlir::Type element);
Size bytesOf(mlir::Type tensor);

/// Between a list of sizes and its attribute: an i64 array if all are constant.
Shape sizesIn(mlir::Attribute list);
mlir::Attribute getSizeListAttr(mlir::MLIRContext *context,
                                llvm::ArrayRef<Size> sizes);

/// The declarations on the outermost module around `op`.
llvm::SmallVector<SymbolAttr> symbolsOf(mlir::Operation *op);
llvm::SmallVector<ConstraintAttr> constraintsOf(mlir::Operation *op);
Ranges rangesOf(mlir::Operation *op);
void declareSizes(mlir::ModuleOp module, llvm::ArrayRef<SymbolAttr> symbols,
                  llvm::ArrayRef<ConstraintAttr> constraints);

mlir::FailureOr<Size> parseSize(mlir::AsmParser &parser);
mlir::FailureOr<Shape> parseShape(mlir::AsmParser &parser);
void printShape(mlir::AsmPrinter &printer, llvm::ArrayRef<Size> shape);

} // namespace plait
