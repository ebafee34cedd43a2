#include "Backends/TensorRT/Export/LayerNames.h"

#include "StableHLO/IR/SourceLines.h"
#include "format/Onnx.h"
#include "llvm/Support/JSON.h"

namespace plait::tensorrt {

std::string LayerNames::add(mlir::Operation *op) {
  // TensorRT takes 4,095 bytes, and its parser adds to a name.
  constexpr size_t kMaxLineBytes = 1024;
  std::string line = stablehlo::describeLine(op->getLoc());
  std::erase(line, '\0');
  line = llvm::StringRef(line).take_back(kMaxLineBytes);
  if (!llvm::json::isUTF8(line))
    line = llvm::json::fixUTF8(line);
  if (!line.empty())
    lines.insert(line);
  return op->getName().stripDialect().str() + format::markOfLine(line) +
         std::to_string(count++);
}

} // namespace plait::tensorrt
