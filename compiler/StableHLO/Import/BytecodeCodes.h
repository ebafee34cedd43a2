// In bytecode, an attribute or a type is a code of its dialect, followed by its
// fields. These are the codes that the checks and the readers tell apart.

#pragma once

#include <cstdint>

namespace plait::stablehlo::codes {

enum class BuiltinAttribute : uint64_t {
  Array = 0,
  Dictionary = 1,
  String = 2,
  TypedString = 3,
  FlatSymbolRef = 4,
  SymbolRef = 5,
  Type = 6,
  Unit = 7,
  Integer = 8,
  Float = 9,
  CallSiteLoc = 10,
  FileLineColLoc = 11,
  FusedLoc = 12,
  FusedLocWithMetadata = 13,
  NameLoc = 14,
  UnknownLoc = 15,
  DenseArray = 17,
  DenseElements = 18,
  FileLineColRange = 22,
};

enum class BuiltinType : uint64_t {
  Integer = 0,
  Index = 1,
  Function = 2,
  BF16 = 3,
  F16 = 4,
  F32 = 5,
  F64 = 6,
  Complex = 9,
  None = 12,
  Tensor = 13,
  EncodedTensor = 14,
  Tuple = 15,
  UnrankedTensor = 18,
};

/// Later versions of MLIR have a run of builtin codes for the narrow floats.
inline constexpr uint64_t kFirstNarrowFloat = 21, kLastNarrowFloat = 32;
constexpr bool isNarrowFloat(uint64_t code) {
  return code >= kFirstNarrowFloat && code <= kLastNarrowFloat;
}

enum class QuantType : uint64_t { Uniform = 4, UniformPerAxis = 5 };

enum class VhloAttribute : uint64_t {
  Array = 1,
  Boolean = 2,
  ComparisonDirection = 3,
  ComparisonType = 4,
  ApiVersion = 5,
  Dictionary = 6,
  FftType = 7,
  Float = 8,
  Integer = 9,
  Alias = 10,
  Precision = 11,
  RngAlgorithm = 12,
  RngDistribution = 13,
  String = 14,
  Tensor = 15,
  Transpose = 16,
  Type = 17,
  Bounds = 18,
  AccuracyMode = 19,
  Accuracy = 20,
  SubAxis = 21,
  AxisRef = 22,
  MeshGroups = 23,
  MeshAxis = 24,
  Mesh = 25,
};

/// Only those that have fields.
enum class VhloType : uint64_t {
  Complex = 1,
  Function = 8,
  Tensor = 20,
  EncodedTensor = 21,
  Tuple = 23,
  Quantized = 24,
  UnrankedTensor = 25,
  QuantizedPerAxis = 30,
  Buffer = 41,
  Future = 42,
};

enum class ShardyAttribute : uint64_t {
  ManualAxes = 0,
  MeshAxis = 1,
  Mesh = 2,
  SubAxis = 3,
  Axis = 4,
  Dimension = 5,
  Sharding = 6,
  Shardings = 7,
  UnreducedSharding = 15,
  UnreducedShardings = 16,
};

} // namespace plait::stablehlo::codes
