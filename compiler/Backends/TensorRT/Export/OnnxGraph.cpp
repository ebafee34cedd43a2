#include "Backends/TensorRT/Export/OnnxGraph.h"

#include "format/Onnx.h"

#include <protozero/pbf_writer.hpp>

using llvm::ArrayRef;
using llvm::StringRef;
using Writer = protozero::pbf_writer;

namespace plait::tensorrt {
namespace {

// The numbers of each message's fields.
namespace model {
enum : uint8_t { IRVersion = 1, Producer = 2, Graph = 7, OperatorSet = 8 };
} // namespace model
namespace operator_set {
enum : uint8_t { Domain = 1, Version = 2 };
} // namespace operator_set
namespace graph {
enum : uint8_t { Node = 1, Name = 2, Initializer = 5, Input = 11, Output = 12 };
} // namespace graph
namespace node {
enum : uint8_t { Input = 1, Output, Name, Type, Attribute, Domain = 7 };
} // namespace node
namespace attribute {
enum : uint8_t {
  Name = 1,
  Float,
  Integer,
  String,
  Graph = 6,
  Floats,
  Integers
};
constexpr int kType = 20;
} // namespace attribute
namespace tensor {
enum : uint8_t { Dimensions = 1, Type = 2, Name = 8, Bytes = 9 };
} // namespace tensor
namespace value_info {
enum : uint8_t { Name = 1, Type };
} // namespace value_info
namespace tensor_type {
enum : uint8_t { Element = 1, Shape };
} // namespace tensor_type
namespace dimension {
enum : uint8_t { Value = 1, Name };
} // namespace dimension
/// The one field that is used of a type, and the only one of a shape.
constexpr int kTensorType = 1, kDimension = 1;

/// The newest that TensorRT 8.6 knows.
constexpr int kIRVersion = 8, kOperatorSet = 17;
constexpr llvm::StringLiteral kPluginDomain = "trt.plugins";

void addText(Writer &message, int field, StringRef text) {
  message.add_bytes(field, text.data(), text.size());
}

/// `field` is the one that `fill` sets.
void addAttribute(std::string &bytes, StringRef name, int field,
                  llvm::function_ref<void(Writer &)> fill) {
  Writer owner(bytes), message(owner, node::Attribute);
  addText(message, attribute::Name, name);
  fill(message);
  // The kinds are numbered as their fields are, but from 1.
  message.add_enum(attribute::kType, field - 1);
}

void addValueInfo(std::string &bytes, int field, StringRef name,
                  format::ElementType element,
                  ArrayRef<OnnxGraph::Dimension> shape) {
  Writer owner(bytes), info(owner, field);
  addText(info, value_info::Name, name);
  // The writer would drop the empty shape of a scalar, which then has any rank.
  std::string dimensions;
  for (const OnnxGraph::Dimension &size : shape) {
    Writer list(dimensions), entry(list, kDimension);
    if (const auto *fixed = std::get_if<int64_t>(&size))
      entry.add_int64(dimension::Value, *fixed);
    else
      addText(entry, dimension::Name, std::get<std::string>(size));
  }
  Writer type(info, value_info::Type), tensorType(type, kTensorType);
  tensorType.add_int32(tensor_type::Element, format::onnxTypeOf(element));
  addText(tensorType, tensor_type::Shape, dimensions);
}

} // namespace

OnnxNode::OnnxNode(StringRef type, ArrayRef<std::string> inputs) {
  Writer message(bytes);
  for (StringRef input : inputs)
    addText(message, node::Input, input);
  addText(message, node::Type, type);
}

OnnxNode &OnnxNode::setInteger(StringRef name, int64_t value) {
  addAttribute(bytes, name, attribute::Integer,
               [&](Writer &to) { to.add_int64(attribute::Integer, value); });
  return *this;
}

OnnxNode &OnnxNode::setIntegers(StringRef name, ArrayRef<int64_t> values) {
  addAttribute(bytes, name, attribute::Integers, [&](Writer &to) {
    for (int64_t value : values)
      to.add_int64(attribute::Integers, value);
  });
  return *this;
}

OnnxNode &OnnxNode::setFloat(StringRef name, float value) {
  addAttribute(bytes, name, attribute::Float,
               [&](Writer &to) { to.add_float(attribute::Float, value); });
  return *this;
}

OnnxNode &OnnxNode::setFloats(StringRef name, ArrayRef<float> values) {
  addAttribute(bytes, name, attribute::Floats, [&](Writer &to) {
    for (float value : values)
      to.add_float(attribute::Floats, value);
  });
  return *this;
}

OnnxNode &OnnxNode::setString(StringRef name, StringRef value) {
  addAttribute(bytes, name, attribute::String,
               [&](Writer &to) { addText(to, attribute::String, value); });
  return *this;
}

OnnxNode &OnnxNode::setGraph(StringRef name, const OnnxGraph &graph) {
  addAttribute(bytes, name, attribute::Graph,
               [&](Writer &to) { addText(to, attribute::Graph, graph.bytes); });
  return *this;
}

OnnxNode &OnnxNode::markAsPlugin() {
  Writer message(bytes);
  addText(message, node::Domain, kPluginDomain);
  return *this;
}

OnnxGraph::OnnxGraph(StringRef name) {
  Writer message(bytes);
  addText(message, graph::Name, name);
}

void OnnxGraph::addInput(StringRef name, format::ElementType type,
                         ArrayRef<Dimension> shape) {
  addValueInfo(bytes, graph::Input, name, type, shape);
}

void OnnxGraph::addOutput(StringRef name, format::ElementType type,
                          ArrayRef<Dimension> shape) {
  addValueInfo(bytes, graph::Output, name, type, shape);
}

void OnnxGraph::addConstant(StringRef name, format::ElementType type,
                            ArrayRef<int64_t> shape, ArrayRef<char> data) {
  Writer owner(bytes), message(owner, graph::Initializer);
  for (int64_t size : shape)
    message.add_int64(tensor::Dimensions, size);
  message.add_int32(tensor::Type, format::onnxTypeOf(type));
  addText(message, tensor::Name, name);
  message.add_bytes(tensor::Bytes, data.data(), data.size());
}

void OnnxGraph::add(OnnxNode node, StringRef name,
                    ArrayRef<std::string> outputs) {
  Writer message(node.bytes), owner(bytes);
  for (StringRef output : outputs)
    addText(message, node::Output, output);
  addText(message, node::Name, name);
  addText(owner, graph::Node, node.bytes);
}

std::string OnnxGraph::takeModel() {
  std::string whole;
  Writer message(whole);
  message.add_int64(model::IRVersion, kIRVersion);
  addText(message, model::Producer, "Plait");
  for (auto [domain, version] :
       {std::pair<StringRef, int>{"", kOperatorSet}, {kPluginDomain, 1}}) {
    Writer set(message, model::OperatorSet);
    addText(set, operator_set::Domain, domain);
    set.add_int64(operator_set::Version, version);
  }
  addText(message, model::Graph, std::exchange(bytes, {}));
  return whole;
}

} // namespace plait::tensorrt
