// The dimensions of a convolution's tensors in the order [batch, spatial...,
// feature].

#pragma once

#include "StableHLO/IR/Ops.h"

namespace plait::cpu {

inline llvm::SmallVector<int64_t>
between(int64_t first, llvm::ArrayRef<int64_t> middle, int64_t last) {
  llvm::SmallVector<int64_t> all = {first};
  llvm::append_range(all, middle);
  all.push_back(last);
  return all;
}

inline llvm::SmallVector<int64_t>
inputOrderOf(stablehlo::ConvDimensionNumbersAttr roles) {
  return between(roles.getInputBatchDimension(),
                 roles.getInputSpatialDimensions(),
                 roles.getInputFeatureDimension());
}

inline llvm::SmallVector<int64_t>
outputOrderOf(stablehlo::ConvDimensionNumbersAttr roles) {
  return between(roles.getOutputBatchDimension(),
                 roles.getOutputSpatialDimensions(),
                 roles.getOutputFeatureDimension());
}

} // namespace plait::cpu
