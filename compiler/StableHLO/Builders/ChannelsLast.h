// The dimensions of a convolution's tensors in the order [batch, spatial...,
// feature].

#pragma once

#include "StableHLO/IR/TensorTypes.h"

namespace plait::stablehlo {

inline llvm::SmallVector<int64_t> inputOrderOf(ConvDimensionNumbersAttr roles) {
  return join({roles.getInputBatchDimension(),
               roles.getInputSpatialDimensions(),
               roles.getInputFeatureDimension()});
}

inline llvm::SmallVector<int64_t>
outputOrderOf(ConvDimensionNumbersAttr roles) {
  return join({roles.getOutputBatchDimension(),
               roles.getOutputSpatialDimensions(),
               roles.getOutputFeatureDimension()});
}

} // namespace plait::stablehlo
