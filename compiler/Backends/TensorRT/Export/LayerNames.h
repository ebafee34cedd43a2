// TensorRT's errors and profiles name layers, so a name says where its layer
// comes from.

#pragma once

#include "mlir/IR/Operation.h"
#include "llvm/ADT/SetVector.h"

#include <set>

namespace plait::tensorrt {

class LayerNames {
public:
  /// Such as "convolution@model.py:12#7". No two are the same.
  std::string add(mlir::Operation *op);

  /// Each line that a name holds, as it is spelt there.
  llvm::ArrayRef<std::string> getLines() const { return lines.getArrayRef(); }

private:
  size_t count = 0;
  llvm::SetVector<std::string, std::vector<std::string>, std::set<std::string>>
      lines;
};

} // namespace plait::tensorrt
