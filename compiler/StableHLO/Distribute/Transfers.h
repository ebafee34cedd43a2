// The library calls by which ranks communicate.

#pragma once

#include "StableHLO/IR/Ops.h"
#include "format/Transfer.h"

namespace plait::stablehlo {

using format::Transfer;

/// Adds the scalars that order it among other effects.
LibraryCallOp createTransfer(mlir::ImplicitLocOpBuilder &b,
                             llvm::StringRef function, const Transfer &transfer,
                             mlir::ValueRange operands,
                             mlir::TypeRange results);

/// Nothing unless `op` runs a whole transfer.
std::optional<Transfer> asTransfer(mlir::Operation *op);

} // namespace plait::stablehlo
