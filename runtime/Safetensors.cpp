#include "Safetensors.h"

#include "Error.h"
#include "Tensors.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cstring>

namespace plait::runtime {
namespace {

using Bytes = std::span<const std::byte>;
using nlohmann::json;

/// Its floats of under 8 bits are packed, which Plait's are not.
std::optional<DLDataType> parseElementType(const std::string &text) {
  using enum format::ElementType;
  static constexpr std::pair<std::string_view, format::ElementType> kTypes[] = {
      {"BOOL", Bool},
      {"I8", I8},
      {"I16", I16},
      {"I32", I32},
      {"I64", I64},
      {"U8", U8},
      {"U16", U16},
      {"U32", U32},
      {"U64", U64},
      {"F16", F16},
      {"BF16", BF16},
      {"F32", F32},
      {"F64", F64},
      {"C64", C64},
      {"C128", C128},
      {"F8_E4M3", F8E4M3FN},
      {"F8_E5M2", F8E5M2},
      {"F8_E8M0", F8E8M0FNU},
      {"F8_E4M3FNUZ", F8E4M3FNUZ},
      {"F8_E5M2FNUZ", F8E5M2FNUZ}};
  for (auto [name, type] : kTypes)
    if (name == text)
      return toDLPack(type);
  return std::nullopt;
}

template <typename Read>
void readJSON(Bytes bytes, const std::string &name, Read read) {
  const auto *text = reinterpret_cast<const char *>(bytes.data());
  try {
    read(json::parse(text, text + bytes.size()));
  } catch (const json::exception &error) {
    fail(PLAIT_INVALID_FILE, name, " is damaged: ", error.what());
  }
}

using Stretch = std::pair<uint64_t, uint64_t>;

/// Returns where in `data` it lies.
Stretch readTensor(const json &entry, Bytes data, const std::string &what,
                   StoredTensor &tensor) {
  for (const char *key : {"dtype", "shape", "data_offsets"})
    if (!entry.contains(key))
      fail(PLAIT_INVALID_FILE, what, " is damaged: it has no ", key);
  for (const char *key : {"shape", "data_offsets"})
    for (const json &item : entry[key])
      if (!item.is_number_unsigned())
        fail(PLAIT_INVALID_FILE, what, " is damaged: its ", key, " has ",
             item.is_structured() ? "a list in it" : item.dump(),
             "; it must list whole numbers from 0 on");
  if (entry["data_offsets"].size() != 2)
    fail(PLAIT_INVALID_FILE, what, " is damaged: it has ",
         counted(entry["data_offsets"].size(), "offset"), ", not 2");
  auto [begin, end] = entry["data_offsets"].get<Stretch>();

  std::string typeText = entry["dtype"];
  std::optional<DLDataType> type = parseElementType(typeText);
  if (!type) {
    tensor.obstacle =
        concat(what, " has the element type ", typeText, ", which Plait lacks");
    return {begin, end};
  }
  entry["shape"].get_to(tensor.shape);
  DLTensor &view = tensor.view;
  view.ndim = static_cast<int>(tensor.shape.size());
  view.dtype = *type;
  view.shape = tensor.shape.data();
  int64_t size = denseBytes(view);
  if (size < 0 || begin > end || end - begin != static_cast<uint64_t>(size))
    fail(PLAIT_INVALID_FILE, what, " is damaged: the offsets [", begin, ", ",
         end, "] do not fit ", describeType(view));
  if (end > data.size())
    fail(PLAIT_INVALID_FILE, what, " is truncated: it needs ",
         end - data.size(), " more bytes");
  view.data = const_cast<std::byte *>(data.data() + begin);
  return {begin, end};
}

/// The format has no checksum, so only this shows a wrong offset.
void checkTiling(std::vector<Stretch> stretches, uint64_t size,
                 const std::string &name) {
  std::ranges::sort(stretches);
  stretches.emplace_back(size, size);
  uint64_t position = 0;
  for (auto [begin, end] : stretches) {
    if (begin != position)
      fail(PLAIT_INVALID_FILE, name, " is damaged: its tensors must cover its ",
           size, " bytes of data once, but offset ", begin,
           " follows one that ends at ", position);
    position = end;
  }
}

} // namespace

void readSafetensors(Bytes file, const std::string &name,
                     const std::function<void(StoredTensor)> &take) {
  // The format's own limit.
  constexpr uint64_t kMaxHeaderSize = 100'000'000;
  uint64_t headerSize = 0;
  if (file.size() <= sizeof(headerSize) ||
      file[sizeof(headerSize)] != std::byte{'{'})
    fail(PLAIT_INVALID_FILE, name, " is not a safetensors file");
  std::memcpy(&headerSize, file.data(), sizeof(headerSize));
  Bytes rest = file.subspan(sizeof(headerSize));
  if (headerSize > kMaxHeaderSize)
    fail(PLAIT_INVALID_FILE, name, " has a header of ", headerSize,
         " bytes, but the limit is ", kMaxHeaderSize);
  if (headerSize > rest.size())
    fail(PLAIT_INVALID_FILE, name, " is truncated: its header needs ",
         headerSize - rest.size(), " more bytes");
  Bytes data = rest.subspan(headerSize);
  std::vector<Stretch> stretches;
  readJSON(rest.first(headerSize), name, [&](const json &header) {
    for (const auto &item : header.items()) {
      if (item.key() == "__metadata__")
        continue;
      // The C API could not hand out such a name.
      if (item.key().find('\0') != std::string::npos)
        fail(PLAIT_INVALID_FILE, name, " has a null character in a name");
      StoredTensor tensor;
      tensor.name = item.key();
      stretches.push_back(readTensor(item.value(), data,
                                     concat(item.key(), " in ", name), tensor));
      take(std::move(tensor));
    }
  });
  checkTiling(std::move(stretches), data.size(), name);
}

std::map<std::string, std::set<std::string>>
readShardIndex(Bytes index, const std::string &name) {
  std::map<std::string, std::set<std::string>> shards;
  readJSON(index, name, [&](const json &contents) {
    if (!contents.contains("weight_map"))
      fail(PLAIT_INVALID_FILE, name,
           " is damaged: an index of shards needs a weight_map");
    for (const auto &item : contents["weight_map"].items())
      shards[item.value().get<std::string>()].insert(item.key());
  });
  return shards;
}

} // namespace plait::runtime
