#pragma once

#include "Kernels/Emit/Elements.h"

namespace plait::kernels {

/// Computes and stores one row of a scan, from one end to the other.
void scanRow(Elements &elements, stablehlo::ScanOp op,
             llvm::ArrayRef<Size> row);

} // namespace plait::kernels
