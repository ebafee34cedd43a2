#include "FileReader.h"

#include "Error.h"
#include "HeaderQueries.h"
#include "Tensors.h"
#include "format/Onnx.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

namespace plait::runtime {
namespace {

using format::SizeKind;

/// Whether [offset, offset + size) lies inside [0, limit).
bool fits(uint64_t offset, uint64_t size, uint64_t limit) {
  return offset <= limit && size <= limit - offset;
}

class FileReader {
public:
  FileReader(std::span<const std::byte> file, std::string_view name)
      : file(file), name(name) {}

  FileContents read() {
    format::Preamble preamble = readPreamble();
    readHeader(preamble);
    checkSegments(sizeof(preamble) + preamble.headerSize);
    require(!header.functions.empty(), "it has no function");
    for (const auto &function : header.functions)
      checkFunction(*function);
    require(!header.variants.empty(), "it has no code");
    for (const auto &variant : header.variants)
      checkVariant(*variant);
    for (const auto &state : header.states)
      checkState(*state);
    for (const auto &cluster : header.clusters)
      require(segment(cluster->segment).access == format::Access::IR,
              "a cluster has no IR");
    for (const auto &network : header.networks)
      checkNetwork(*network);
    for (const auto &call : header.custom_calls)
      for (const auto *slots : {&call->operands, &call->results})
        for (const format::Slot &slot : *slots)
          require(slot.type() <= format::ElementType::MAX, "custom call ",
                  call->name, " has an unknown element type");
    return {preamble.version, std::move(header)};
  }

private:
  template <typename... Parts>
  void require(bool condition, const Parts &...cause) const {
    if (!condition)
      fail(PLAIT_INVALID_FILE, name, " is damaged: ", cause...);
  }

  /// A negative index, converted, is too large.
  void requireIndex(uint64_t index, size_t count, std::string_view noun) const {
    require(index < count, "its header refers to ", noun, " ", index, " of ",
            count);
  }

  const format::SegmentT &segment(uint32_t number) const {
    requireIndex(number, header.segments.size(), "segment");
    return *header.segments[number];
  }

  format::Preamble readPreamble() const {
    if (file.empty())
      fail(PLAIT_INVALID_FILE, name, " is empty");
    if (std::memcmp(file.data(), format::kMagic.data(),
                    std::min(file.size(), format::kMagic.size())) != 0)
      fail(PLAIT_INVALID_FILE, name,
           " is not a Plait executable: it does not start with the magic "
           "number that `plait compile` writes");
    format::Preamble preamble = {};
    if (file.size() < sizeof(preamble))
      fail(PLAIT_INVALID_FILE, name, " is truncated: it has only ",
           counted(file.size(), "byte"));
    std::memcpy(&preamble, file.data(), sizeof(preamble));

    if (preamble.version > format::kVersion)
      fail(PLAIT_UNSUPPORTED, name, " has format version ", preamble.version,
           ", but this runtime reads versions up to ", format::kVersion,
           "; upgrade Plait, or compile the program again");
    require(preamble.version != 0, "its format version is 0");
    if (file.size() < preamble.fileSize)
      fail(PLAIT_INVALID_FILE, name, " is truncated: it has ", file.size(),
           " of its ", preamble.fileSize, " bytes");
    require(file.size() == preamble.fileSize, "it has ", file.size(),
            " bytes instead of ", preamble.fileSize);
    return preamble;
  }

  void readHeader(const format::Preamble &preamble) {
    size_t size = preamble.headerSize;
    require(fits(sizeof(preamble), size, file.size()) &&
                size < FLATBUFFERS_MAX_BUFFER_SIZE,
            "its header of ", size, " bytes does not fit");
    const auto *start =
        reinterpret_cast<const uint8_t *>(file.data() + sizeof(preamble));
    require(XXH3_64bits(start, size) == preamble.headerChecksum,
            "the checksum of its header does not match");
    flatbuffers::Verifier verifier(start, size);
    require(format::VerifyHeaderBuffer(verifier), "its header is malformed");
    format::GetHeader(start)->UnPackTo(&header);
  }

  void checkGap(uint64_t begin, uint64_t end) const {
    for (uint64_t offset = begin; offset < end; ++offset)
      require(file[offset] == std::byte{0}, "the padding at offset ", offset,
              " is not zero");
  }

  void checkSegments(uint64_t position) const {
    std::vector<const format::SegmentT *> inFileOrder;
    inFileOrder.reserve(header.segments.size());
    for (const auto &segment : header.segments)
      if (segment->access != format::Access::Uninitialized)
        inFileOrder.push_back(segment.get());
    std::ranges::sort(inFileOrder, {}, [](const format::SegmentT *segment) {
      return std::pair(segment->offset, segment->size);
    });

    for (const format::SegmentT *segment : inFileOrder) {
      require(segment->access <= format::Access::MAX, "segment ", segment->name,
              " has an unknown kind of access");
      require(std::has_single_bit(segment->alignment) &&
                  segment->alignment <= format::kPageSize,
              "segment ", segment->name, " has alignment ", segment->alignment);
      require(segment->offset >= position &&
                  segment->offset % format::kPageSize == 0 &&
                  fits(segment->offset, segment->size, file.size()),
              "segment ", segment->name, " is misplaced, with ", segment->size,
              " bytes at offset ", segment->offset);
      checkGap(position, segment->offset);
      require(XXH3_64bits(file.data() + segment->offset, segment->size) ==
                  segment->checksum,
              "the checksum of segment ", segment->name, " does not match");
      position = segment->offset + segment->size;
    }
    checkGap(position, file.size());
  }

  void checkSizeNodes(const format::FunctionT &function) const {
    for (size_t index = 0; index < function.sizes.size(); ++index) {
      const format::SizeNode &node = function.sizes[index];
      require(node.kind() <= SizeKind::MAX, "size ", index,
              " is of an unknown kind");
      if (node.kind() == SizeKind::Symbol) {
        requireIndex(node.a(), function.symbols.size(), "symbol");
      } else if (node.kind() != SizeKind::Constant) {
        requireIndex(node.a(), index, "earlier size");
        requireIndex(node.b(), index, "earlier size");
      }
    }
  }

  void checkSymbols(const format::FunctionT &function) const {
    std::vector<size_t> needed = symbolsNeeded(function);
    size_t known = countEntrySymbols(function);
    for (size_t index = 0; index < function.symbols.size(); ++index) {
      const format::SymbolT &symbol = *function.symbols[index];
      require(symbol.min <= symbol.max, "symbol ", symbol.name,
              " has an empty range");
      require(symbol.origin <= format::Origin::MAX &&
                  (symbol.origin == format::Origin::Program) ==
                      (index >= known),
              "symbol ", symbol.name, " has a wrong origin");
      if (index >= known)
        continue;
      requireIndex(symbol.argument, function.arguments.size(), "argument");
      const format::TensorT &argument = *function.arguments[symbol.argument];
      if (symbol.origin == format::Origin::Element) {
        checkElement(function, argument, symbol.dimension);
        continue;
      }
      requireIndex(symbol.dimension, argument.shape.size(), "dimension");
      requireIndex(symbol.offset, function.sizes.size(), "size");
      require(symbol.scale != 0 && needed[symbol.offset] <= index, "symbol ",
              symbol.name, " cannot be solved");
    }
  }

  void checkElement(const format::FunctionT &function,
                    const format::TensorT &argument, uint32_t element) const {
    uint8_t code = toDLPack(argument.type).code;
    require(code == kDLInt || code == kDLUInt,
            "a symbol is read from something other than integers");
    int64_t count = 1;
    for (const auto &dimension : argument.shape) {
      const format::SizeNode &size = function.sizes[dimension->size];
      require(size.kind() == SizeKind::Constant && size.a() >= 0 &&
                  !__builtin_mul_overflow(count, size.a(), &count),
              "a symbol is read from an argument without a fixed shape");
    }
    requireIndex(element, count, "element");
  }

  void checkState(const format::StateT &state) const {
    require(state.type <= format::ElementType::MAX, "state ", state.name,
            " has an unknown element type");
    const format::SegmentT &home = segment(state.segment);
    require((home.access == format::Access::Mutable ||
             home.access == format::Access::Uninitialized) &&
                std::cmp_equal(denseBytes(viewOfState(state)), home.size),
            "state ", state.name, " does not fit its segment");
  }

  void checkSharding(const format::TensorT &tensor,
                     const format::MeshT *mesh) const {
    const format::ShardingT &sharding = *tensor.sharding;
    constexpr std::string_view kCause =
        "a sharding does not suit its tensor or its mesh";
    require(mesh && std::ssize(sharding.shards) == countRanks(*mesh) &&
                !sharding.parts.empty() &&
                sharding.parts.size() ==
                    tensor.shape.size() + sharding.is_stacked &&
                sharding.axes.size() == sharding.parts.size(),
            kCause);
    int64_t count = 1;
    for (int64_t parts : sharding.parts) {
      require(parts >= 1 && parts <= std::ssize(sharding.shards) / count,
              kCause);
      count *= parts;
    }
    for (int32_t shard : sharding.shards)
      requireIndex(shard, count, "shard");
  }

  void checkFunction(const format::FunctionT &function) const {
    if (const format::MeshT *mesh = function.mesh.get())
      require(mesh->axes.size() == mesh->sizes.size() && countRanks(*mesh) > 0,
              "function ", function.name, " has a malformed mesh");
    checkSizeNodes(function);
    size_t sizeCount = function.sizes.size();
    for (uint32_t state : function.states)
      requireIndex(state, header.states.size(), "state");
    for (const auto *tensors : {&function.arguments, &function.results}) {
      for (const auto &tensor : *tensors) {
        require(tensor->type <= format::ElementType::MAX, "function ",
                function.name, " has an unknown element type");
        if (tensor->sharding)
          checkSharding(*tensor, function.mesh.get());
        for (const auto &dimension : tensor->shape) {
          requireIndex(dimension->size, sizeCount, "size");
          requireIndex(dimension->actual.value_or(0), sizeCount, "size");
        }
      }
    }
    checkSymbols(function);
    for (const auto &constraint : function.constraints) {
      requireIndex(constraint->condition, sizeCount, "size");
      for (uint32_t value : constraint->values)
        requireIndex(value, sizeCount, "size");
    }
  }

  void checkText(uint32_t number, format::Access access,
                 std::string_view what) const {
    const format::SegmentT &text = segment(number);
    require(text.access == access && text.size > 0 &&
                file[text.offset + text.size - 1] == std::byte{0},
            "segment ", text.name, " is not ", what);
  }

  void checkNetwork(const format::NetworkT &network) const {
    require(segment(network.segment).access == format::Access::Network &&
                (!network.engine ||
                 segment(*network.engine).access == format::Access::Engine),
            "a network lies in a segment of another kind");
    std::vector<format::ElementType> types = network.types;
    for (const auto *tensors : {&network.inputs, &network.outputs})
      for (const auto &tensor : *tensors) {
        require(!tensor->value || tensor->shape.size() == 1, "the size ",
                tensor->name, " of a network is no vector");
        types.push_back(tensor->type);
      }
    for (format::ElementType type : types)
      require(format::onnxTypeOf(type) != 0,
              "a network has an unknown element type");
  }

  void checkScript(const format::BodyT &body, uint64_t codeSize) const {
    checkText(body.script->segment, format::Access::Lua, "Lua");
    require(fits(body.first_kernel, body.script->kernels.size(),
                 header.kernels.size()),
            "a script has kernels that the header does not list");
    for (uint64_t offset : body.script->kernels)
      require(offset < codeSize, "a kernel lies outside the code");
  }

  void checkDeviceWork(const format::DeviceWorkT &work,
                       const format::FunctionT &function) const {
    checkText(work.segment, format::Access::DeviceCode, "code for a device");
    for (uint32_t size : {work.scratch, work.pinned_scratch})
      requireIndex(size, function.sizes.size(), "size");
    require(std::ranges::is_sorted(work.buffers),
            "a device's buffers are out of order");
    for (uint32_t buffer : work.buffers)
      requireIndex(buffer,
                   function.arguments.size() + function.states.size() +
                       function.results.size(),
                   "buffer");
  }

  void checkBodies(const format::VariantT &variant, uint64_t codeSize) const {
    std::vector<bool> isServed(header.functions.size());
    for (const auto &body : variant.bodies) {
      requireIndex(body->function, header.functions.size(), "function");
      const format::FunctionT &function = *header.functions[body->function];
      require(body->offset < codeSize, "an entry point lies outside the code");
      requireIndex(body->scratch, function.sizes.size(), "size");
      for (const format::FixedSize &fixed : body->fixed)
        requireIndex(fixed.symbol(), countEntrySymbols(function), "symbol");
      if (body->device)
        checkDeviceWork(*body->device, function);
      for (uint32_t network : body->networks)
        requireIndex(network, header.networks.size(), "network");
      for (const auto &groups : body->groups)
        require(groups->width > 0 && groups->width <= groups->ranks.size(),
                "a collective has empty groups");
      if (body->script)
        checkScript(*body, codeSize);
      if (body->fixed.empty())
        isServed[body->function] = true;
    }
    for (size_t number = 0; number < isServed.size(); ++number)
      require(isServed[number], "function ", header.functions[number]->name,
              " has no code for ", variant.cpu);
  }

  void checkVariant(const format::VariantT &variant) const {
    const format::SegmentT &code = segment(variant.segment);
    require(code.access == format::Access::Code, "segment ", code.name,
            " is not code");
    checkBodies(variant, code.size);
    for (const auto &relocation : variant.relocations)
      require(fits(relocation->offset, sizeof(uint64_t), code.size),
              "a relocation lies outside the code");
    for (const auto &symbol : variant.symbols)
      require(fits(symbol->offset, symbol->size, code.size), "symbol ",
              symbol->name, " lies outside the code");
  }

  std::span<const std::byte> file;
  std::string_view name;
  format::HeaderT header;
};

} // namespace

FileContents readFile(std::span<const std::byte> file, std::string_view name) {
  return FileReader(file, name).read();
}

} // namespace plait::runtime
