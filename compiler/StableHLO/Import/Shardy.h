// Shardy is the dialect in which JAX says how a program is spread over devices.
// Its ops are read as unregistered ones, and its attributes as stand-ins: a
// mesh and an axis as StableHLO's, a list as an array, and a sharding as a
// dictionary.

#pragma once

#include "mlir/Bytecode/BytecodeImplementation.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OpImplementation.h"

namespace plait::stablehlo {

/// `dimensions` has an array of axes for each. Along the `unreduced` axes a
/// value is the sum of what the devices hold.
mlir::Attribute getShardyStandIn(mlir::Attribute mesh,
                                 mlir::ArrayAttr dimensions,
                                 mlir::ArrayAttr unreduced);

using OpParser = mlir::ParseResult (*)(mlir::OpAsmParser &,
                                       mlir::OperationState &);
/// Null unless the op is one of Shardy's that `adoptShardings` knows.
OpParser findShardyParser(llvm::StringRef name);
/// Those that say nothing of meshes or shardings become a placeholder.
mlir::Attribute parseShardyAttribute(mlir::AsmParser &parser);

mlir::Attribute readShardyAttribute(mlir::DialectBytecodeReader &reader);
/// Lets bytecode be read. The dialect must have finished loading.
void attachShardyProperties(mlir::MLIRContext *context);

/// Replaces each manual computation by its body, between `plait.shard` and
/// `plait.unshard`, and keeps what the entry declares. Drops all other
/// annotations, `Sharding` calls too. The module has not been verified.
mlir::LogicalResult adoptShardings(mlir::ModuleOp module);

} // namespace plait::stablehlo
