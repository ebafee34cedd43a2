// Writes the messages of onnx.proto that a network needs.

#pragma once

#include "format/Header_generated.h"
#include "mlir/Support/LLVM.h"
#include "llvm/ADT/ArrayRef.h"

#include <string>
#include <variant>

namespace plait::tensorrt {

class OnnxGraph;

class OnnxNode {
public:
  OnnxNode(llvm::StringRef type, llvm::ArrayRef<std::string> inputs);

  OnnxNode &setInteger(llvm::StringRef name, int64_t value);
  OnnxNode &setIntegers(llvm::StringRef name, llvm::ArrayRef<int64_t> values);
  OnnxNode &setFloat(llvm::StringRef name, float value);
  OnnxNode &setFloats(llvm::StringRef name, llvm::ArrayRef<float> values);
  OnnxNode &setString(llvm::StringRef name, llvm::StringRef value);
  OnnxNode &setGraph(llvm::StringRef name, const OnnxGraph &graph);
  /// Its type then names one of TensorRT's plugins.
  OnnxNode &markAsPlugin();

private:
  friend OnnxGraph;
  std::string bytes;
};

class OnnxGraph {
public:
  /// A fixed size, or a name that dimensions of one size share.
  using Dimension = std::variant<int64_t, std::string>;

  explicit OnnxGraph(llvm::StringRef name);

  void addInput(llvm::StringRef name, format::ElementType type,
                llvm::ArrayRef<Dimension> shape);
  void addOutput(llvm::StringRef name, format::ElementType type,
                 llvm::ArrayRef<Dimension> shape);
  void addConstant(llvm::StringRef name, format::ElementType type,
                   llvm::ArrayRef<int64_t> shape, llvm::ArrayRef<char> data);
  void add(OnnxNode node, llvm::StringRef name,
           llvm::ArrayRef<std::string> outputs);

  /// The model of which this is the main graph.
  std::string takeModel();

private:
  friend OnnxNode;
  std::string bytes;
};

/// Of a model: protobuf reads no more.
inline constexpr int64_t kMaxOnnxBytes = INT32_MAX;

} // namespace plait::tensorrt
