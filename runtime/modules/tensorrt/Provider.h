// What builds and runs networks. A provider may be a shared library from
// another compiler, so only C's types cross this table.

#pragma once

#include <cstddef>
#include <cstdint>

namespace plait::runtime::tensorrt {

struct Bytes {
  const void *data;
  size_t size;
};

/// How a provider answers. The bytes are copied at once.
struct Listener {
  enum Kind : int32_t { Error, Engine, Timings };
  void (*hear)(Listener *self, Kind kind, Bytes bytes);
};

/// The least, typical and most of an input's dimensions, or of its elements.
struct Profile {
  const char *name;
  int32_t isOfValues, count;
  const int64_t *min, *typical, *max;
};

struct Settings {
  const Profile *profiles;
  size_t profileCount;
  int32_t allowsTF32;
  /// Zero leaves it to the provider.
  int64_t workspaceBytes;
  /// From earlier builds. They may be empty, or of no use.
  Bytes timings;
};

struct Tensor {
  const char *name;
  /// As ONNX numbers it.
  int32_t type;
  int32_t rank;
  const int64_t *shape;
  Bytes bytes;
};

/// A function that fails tells its listener why, and gives zero or null. The
/// call's GPU is current.
struct Provider {
  static constexpr int32_t kVersion = 1;

  int32_t version;
  int32_t usesGPU;
  /// Such as "TensorRT 10.16.0". No engine serves two that differ in this.
  const char *(*identify)();
  int32_t (*hasType)(int32_t onnxType);

  /// These three are null if `load` takes the ONNX itself.
  void *(*parse)(Bytes onnx, Listener *listener);
  int32_t (*isShapeTensor)(void *network, const char *input);
  int32_t (*build)(void *network, const Settings *settings, Listener *listener);

  /// Any threads may share an engine, and one at a time a context.
  void *(*load)(Bytes engine, Listener *listener);
  int32_t (*wantsOnHost)(void *engine, const char *tensor);
  void *(*createContext)(void *engine, Listener *listener);
  /// The outputs follow the inputs. The work may be left on the stream.
  int32_t (*run)(void *context, const Tensor *tensors, size_t inputCount,
                 size_t outputCount, void *stream, Listener *listener);

  /// Takes a network, an engine or a context.
  void (*destroy)(void *object);
};

/// What a provider's library exports.
inline constexpr char kProviderSymbol[] = "plait_tensorrt_provider";

} // namespace plait::runtime::tensorrt
