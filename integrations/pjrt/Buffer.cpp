#include "Buffer.h"

#include "Event.h"

#include <algorithm>
#include <array>
#include <cstdlib>

using namespace plait;

/// A cache line, and what XLA asks of memory that it shares with NumPy.
constexpr size_t kAlignment = 64;

static size_t bytesOf(DLDataType dtype, std::span<const int64_t> shape) {
  DLTensor blank = view(nullptr, dtype, shape);
  int64_t bytes = plait_tensor_bytes(&blank);
  if (bytes < 0)
    throw Error(PLAIT_OUT_OF_MEMORY, "an array's size overflows 64 bits");
  return bytes;
}

static std::shared_ptr<void> allocate(size_t bytes) {
  // Aligning by hand is several times quicker than aligned_alloc.
  size_t room = bytes + kAlignment;
  void *start = std::malloc(room);
  if (!start)
    throw Error(PLAIT_OUT_OF_MEMORY, "cannot allocate " +
                                         std::to_string(bytes) +
                                         " bytes for an array");
  std::shared_ptr<void> owner(start, std::free);
  return {std::move(owner), std::align(kAlignment, bytes, start, room)};
}

static std::shared_ptr<void> allocateOn(int gpu, DLTensor tensor) {
  check(plait_device_allocate(gpu, &tensor));
  // An empty tensor has no address, yet is not deleted.
  if (!tensor.data)
    return allocate(0);
  return {tensor.data, [gpu](void *data) { plait_device_free(gpu, data); }};
}

PJRT_Buffer::PJRT_Buffer(PJRT_Device &device, DLDataType dtype,
                         std::span<const int64_t> shape)
    : PJRT_Buffer(device, dtype, shape,
                  device.gpu ? allocateOn(device.id(),
                                          plait::view(nullptr, dtype, shape))
                             : allocate(bytesOf(dtype, shape))) {}

PJRT_Buffer::PJRT_Buffer(PJRT_Device &device, DLDataType dtype,
                         std::span<const int64_t> shape,
                         std::shared_ptr<void> memory)
    : device(device), dtype(dtype), shape(shape.begin(), shape.end()),
      memory(std::move(memory)) {}

size_t PJRT_Buffer::bytes() const { return bytesOf(dtype, shape); }

std::shared_ptr<void> PJRT_Buffer::hold() {
  std::scoped_lock lock(mutex);
  if (!memory)
    throw Error(PLAIT_INVALID_ARGUMENT, "Buffer has been deleted or donated.");
  return memory;
}

void PJRT_Buffer::markDeleted() {
  std::shared_ptr<void> freedWithoutTheLock;
  std::scoped_lock lock(mutex);
  freedWithoutTheLock.swap(memory);
}

namespace plait::pjrt {
namespace {

struct ElementType {
  PJRT_Buffer_Type type;
  uint8_t code, bits;
};

constexpr auto kElementTypes = std::to_array<ElementType>({
    {PJRT_Buffer_Type_F32, kDLFloat, 32},
    {PJRT_Buffer_Type_S32, kDLInt, 32},
    {PJRT_Buffer_Type_PRED, PLAIT_DL_BOOL, 8},
    {PJRT_Buffer_Type_S2, kDLInt, 2},
    {PJRT_Buffer_Type_S4, kDLInt, 4},
    {PJRT_Buffer_Type_S8, kDLInt, 8},
    {PJRT_Buffer_Type_S16, kDLInt, 16},
    {PJRT_Buffer_Type_S64, kDLInt, 64},
    {PJRT_Buffer_Type_U2, kDLUInt, 2},
    {PJRT_Buffer_Type_U4, kDLUInt, 4},
    {PJRT_Buffer_Type_U8, kDLUInt, 8},
    {PJRT_Buffer_Type_U16, kDLUInt, 16},
    {PJRT_Buffer_Type_U32, kDLUInt, 32},
    {PJRT_Buffer_Type_U64, kDLUInt, 64},
    {PJRT_Buffer_Type_F16, kDLFloat, 16},
    {PJRT_Buffer_Type_F64, kDLFloat, 64},
    {PJRT_Buffer_Type_BF16, kDLBfloat, 16},
    {PJRT_Buffer_Type_C64, kDLComplex, 64},
    {PJRT_Buffer_Type_C128, kDLComplex, 128},
    {PJRT_Buffer_Type_F8E3M4, PLAIT_DL_F8E3M4, 8},
    {PJRT_Buffer_Type_F8E4M3, PLAIT_DL_F8E4M3, 8},
    {PJRT_Buffer_Type_F8E4M3B11FNUZ, PLAIT_DL_F8E4M3B11FNUZ, 8},
    {PJRT_Buffer_Type_F8E4M3FN, PLAIT_DL_F8E4M3FN, 8},
    {PJRT_Buffer_Type_F8E4M3FNUZ, PLAIT_DL_F8E4M3FNUZ, 8},
    {PJRT_Buffer_Type_F8E5M2, PLAIT_DL_F8E5M2, 8},
    {PJRT_Buffer_Type_F8E5M2FNUZ, PLAIT_DL_F8E5M2FNUZ, 8},
    {PJRT_Buffer_Type_F8E8M0FNU, PLAIT_DL_F8E8M0FNU, 8},
    {PJRT_Buffer_Type_F6E2M3FN, PLAIT_DL_F6E2M3FN, 6},
    {PJRT_Buffer_Type_F6E3M2FN, PLAIT_DL_F6E3M2FN, 6},
    {PJRT_Buffer_Type_F4E2M1FN, PLAIT_DL_F4E2M1FN, 4},
});

DLDataType dtypeOf(PJRT_Buffer_Type type) {
  const auto *found =
      std::ranges::find(kElementTypes, type, &ElementType::type);
  if (found == kElementTypes.end())
    throw Error(PLAIT_UNSUPPORTED,
                "Plait lacks PJRT's element type " + std::to_string(type));
  return {found->code, found->bits, 1};
}

/// The distance in bytes between neighbours along each dimension.
using Strides = std::vector<int64_t>;

/// `order` lists the dimensions from the innermost; null is row-major.
Strides denseStrides(DLDataType dtype, std::span<const int64_t> shape,
                     const int64_t *order = nullptr) {
  Strides strides(shape.size());
  auto stride = static_cast<int64_t>(bytesOf(dtype, {}));
  for (size_t index = 0; index < shape.size(); ++index) {
    size_t dimension = order ? order[index] : shape.size() - 1 - index;
    strides[dimension] = stride;
    stride *= shape[dimension];
  }
  return strides;
}

/// Copies between two layouts of one array.
struct Copy {
  Copy(const PJRT_Buffer &buffer, Strides from, Strides to)
      : shape(buffer.shape), from(std::move(from)), to(std::move(to)),
        run(static_cast<int64_t>(bytesOf(buffer.dtype, {}))) {
    for (size_t last = shape.size(); last-- > 0; shape = shape.first(last)) {
      if (shape[last] != 1 &&
          (this->from[last] != run || this->to[last] != run))
        break;
      run *= shape[last];
    }
  }

  void operator()(const char *source, char *target,
                  size_t dimension = 0) const {
    if (dimension == shape.size())
      std::copy_n(source, run, target);
    else
      for (int64_t index = 0; index < shape[dimension]; ++index)
        (*this)(source + index * from[dimension],
                target + index * to[dimension], dimension + 1);
  }

  /// Without the last dimensions, which both layouts have in one run of bytes.
  std::span<const int64_t> shape;
  Strides from, to;
  int64_t run;
};

/// The elements in host memory: the buffer's own, or a copy.
std::shared_ptr<void> fetch(PJRT_Buffer &buffer) {
  std::shared_ptr<void> memory = buffer.hold();
  if (!buffer.device.gpu)
    return memory;
  std::shared_ptr<void> copy = allocate(buffer.bytes());
  DLTensor source = buffer.view(memory.get());
  check(plait_device_read(&source, copy.get()));
  return copy;
}

/// A new buffer with a copy of elements in host memory.
PJRT_Buffer *store(PJRT_Device &device, DLDataType dtype,
                   std::span<const int64_t> shape, const void *elements,
                   const Strides &strides) {
  auto buffer = std::make_unique<PJRT_Buffer>(device, dtype, shape);
  std::shared_ptr<void> staged =
      device.gpu ? allocate(buffer->bytes()) : buffer->memory;
  Copy(*buffer, strides, denseStrides(dtype, shape))(
      static_cast<const char *>(elements), static_cast<char *>(staged.get()));
  if (DLTensor target = buffer->view(buffer->memory.get()); device.gpu)
    check(plait_device_write(&target, staged.get()));
  return buffer.release();
}

void fromHost(PJRT_Client_BufferFromHostBuffer_Args &args) {
  PJRT_Device &device = args.memory ? deviceOf(args.memory) : *args.device;
  DLDataType dtype = dtypeOf(args.type);
  std::span shape(args.dims, args.num_dims);
  Strides dense = denseStrides(dtype, shape);
  Strides given =
      args.num_byte_strides == 0
          ? dense
          : Strides(args.byte_strides, args.byte_strides + args.num_dims);
  // Any alignment would do. But programs that reuse a NumPy array count on a
  // copy wherever XLA makes one.
  if (args.host_buffer_semantics ==
          PJRT_HostBufferSemantics_kImmutableZeroCopy &&
      !device.gpu && given == dense && args.data &&
      reinterpret_cast<uintptr_t>(args.data) % kAlignment == 0) {
    std::shared_ptr<void> trigger;
    args.done_with_host_buffer = createEvent(trigger);
    args.buffer = new PJRT_Buffer(device, dtype, shape,
                                  {trigger, const_cast<void *>(args.data)});
    return;
  }
  args.buffer = store(device, dtype, shape, args.data, given);
  args.done_with_host_buffer = readyEvent();
}

void toHost(PJRT_Buffer_ToHostBuffer_Args &args) {
  PJRT_Buffer &buffer = *args.src;
  args.event = nullptr;
  if (!args.dst) {
    args.dst_size = buffer.bytes();
    return;
  }
  const PJRT_Buffer_MemoryLayout *layout = args.host_layout;
  if (args.dst_size < buffer.bytes() ||
      (layout && (layout->type != PJRT_Buffer_MemoryLayout_Type_Tiled ||
                  layout->tiled.num_tiles != 0)))
    throw Error(PLAIT_INVALID_ARGUMENT,
                "a copy needs " + std::to_string(buffer.bytes()) +
                    " bytes, in some order of the dimensions");
  Copy copy(buffer, denseStrides(buffer.dtype, buffer.shape),
            denseStrides(buffer.dtype, buffer.shape,
                         layout ? layout->tiled.minor_to_major : nullptr));
  copy(static_cast<const char *>(fetch(buffer).get()),
       static_cast<char *>(args.dst));
  args.event = readyEvent();
}

PJRT_Buffer *duplicate(PJRT_Buffer &buffer, PJRT_Device &device) {
  return store(device, buffer.dtype, buffer.shape, fetch(buffer).get(),
               denseStrides(buffer.dtype, buffer.shape));
}

/// What lets NumPy show a buffer without a copy.
void defineSharing(PJRT_Api &api) {
  define(api.PJRT_Buffer_IsOnCpu,
         [](auto &args) { args.is_on_cpu = !args.buffer->device.gpu; });
  define(api.PJRT_Buffer_UnsafePointer, [](auto &args) {
    args.buffer_pointer =
        reinterpret_cast<uintptr_t>(args.buffer->hold().get());
  });
  define(api.PJRT_Buffer_OpaqueDeviceMemoryDataPointer, [](auto &args) {
    args.device_memory_ptr = args.buffer->hold().get();
  });
  define(api.PJRT_Buffer_IncreaseExternalReferenceCount, [](auto &args) {
    std::shared_ptr<void> memory = args.buffer->hold();
    std::scoped_lock lock(args.buffer->mutex);
    args.buffer->externalReferences.push_back(std::move(memory));
  });
  define(api.PJRT_Buffer_DecreaseExternalReferenceCount, [](auto &args) {
    std::shared_ptr<void> freedWithoutTheLock;
    std::scoped_lock lock(args.buffer->mutex);
    auto &references = args.buffer->externalReferences;
    if (references.empty())
      throw Error(PLAIT_INVALID_ARGUMENT,
                  "the buffer has no external reference");
    freedWithoutTheLock.swap(references.back());
    references.pop_back();
  });
}

} // namespace

PJRT_Buffer_Type typeOf(DLDataType dtype) {
  return std::ranges::find_if(kElementTypes,
                              [&](ElementType type) {
                                return type.code == dtype.code &&
                                       type.bits == dtype.bits;
                              })
      ->type;
}

void defineBuffers(PJRT_Api &api) {
  define(api.PJRT_Client_BufferFromHostBuffer,
         [](auto &args) { fromHost(args); });
  define(api.PJRT_Buffer_ToHostBuffer, [](auto &args) { toHost(args); });
  define(api.PJRT_Buffer_CopyToMemory, [](auto &args) {
    args.dst_buffer = duplicate(*args.buffer, deviceOf(args.dst_memory));
  });
  define(api.PJRT_Buffer_Destroy, [](auto &args) { delete args.buffer; });
  define(api.PJRT_Buffer_Delete,
         [](auto &args) { args.buffer->markDeleted(); });
  define(api.PJRT_Buffer_IsDeleted, [](auto &args) {
    std::scoped_lock lock(args.buffer->mutex);
    args.is_deleted = !args.buffer->memory;
  });
  define(api.PJRT_Buffer_ElementType,
         [](auto &args) { args.type = typeOf(args.buffer->dtype); });
  define(api.PJRT_Buffer_Dimensions, [](auto &args) {
    args.dims = args.buffer->shape.data();
    args.num_dims = args.buffer->shape.size();
  });
  define(api.PJRT_Buffer_UnpaddedDimensions, [](auto &args) {
    args.unpadded_dims = args.buffer->shape.data();
    args.num_dims = args.buffer->shape.size();
  });
  define(api.PJRT_Buffer_DynamicDimensionIndices, [](auto &args) {
    args.dynamic_dim_indices = nullptr;
    args.num_dynamic_dims = 0;
  });
  define(api.PJRT_Buffer_OnDeviceSizeInBytes, [](auto &args) {
    args.on_device_size_in_bytes = args.buffer->bytes();
  });
  define(api.PJRT_Buffer_Device,
         [](auto &args) { args.device = &args.buffer->device; });
  define(api.PJRT_Buffer_Memory,
         [](auto &args) { args.memory = &args.buffer->device; });
  define(api.PJRT_Buffer_ReadyEvent, [](auto &args) {
    args.buffer->hold();
    args.event = readyEvent();
  });
  defineSharing(api);
}

} // namespace plait::pjrt
