// A safetensors file is the length of a JSON header, that header, and the data.

#include "Weights.h"

#include "Error.h"
#include "Files.h"
#include "Tensors.h"
#include "format/Names.h"

#include <nlohmann/json.hpp>

#include <cstring>
#include <set>

namespace plait::runtime {
namespace {

namespace fs = std::filesystem;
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
                   Weights::Tensor &tensor) {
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

void Weights::add(Tensor tensor, const std::string &file) {
  std::string path = format::dottedPath(tensor.name);
  auto earlier = tensors.find(path);
  if (earlier == tensors.end())
    tensors.emplace(path, std::move(tensor));
  else if (earlier->second.name == tensor.name)
    fail(PLAIT_INVALID_FILE, file, " gives the weight ", tensor.name,
         " a second time");
  else
    earlier->second.obstacle =
        concat(file, " gives the weight ", earlier->second.name,
               " a second time, as ", tensor.name);
}

void Weights::addFile(const Memory &file, const std::string &name,
                      const Names *wanted) {
  // The format's own limit.
  constexpr uint64_t kMaxHeaderSize = 100'000'000;
  uint64_t headerSize = 0;
  if (file.size <= sizeof(headerSize) ||
      file.bytes()[sizeof(headerSize)] != std::byte{'{'})
    fail(PLAIT_INVALID_FILE, name, " is not a safetensors file");
  std::memcpy(&headerSize, file.data(), sizeof(headerSize));
  Bytes rest = file.bytes().subspan(sizeof(headerSize));
  if (headerSize > kMaxHeaderSize)
    fail(PLAIT_INVALID_FILE, name, " has a header of ", headerSize,
         " bytes, but the limit is ", kMaxHeaderSize);
  if (headerSize > rest.size())
    fail(PLAIT_INVALID_FILE, name, " is truncated: its header needs ",
         headerSize - rest.size(), " more bytes");
  files.push_back(file);
  Bytes data = rest.subspan(headerSize);
  std::vector<Stretch> stretches;
  readJSON(rest.first(headerSize), name, [&](const json &header) {
    for (const auto &item : header.items()) {
      if (item.key() == "__metadata__")
        continue;
      // The C API could not hand out such a name.
      if (item.key().find('\0') != std::string::npos)
        fail(PLAIT_INVALID_FILE, name, " has a null character in a name");
      Tensor tensor;
      tensor.name = item.key();
      stretches.push_back(readTensor(item.value(), data,
                                     concat(item.key(), " in ", name), tensor));
      if (!wanted || wanted->contains(item.key()))
        add(std::move(tensor), name);
    }
  });
  checkTiling(std::move(stretches), data.size(), name);
}

void Weights::addShards(const fs::path &index) {
  std::map<std::string, Names> shards;
  readJSON(mapFile(index).bytes(), index, [&](const json &contents) {
    if (!contents.contains("weight_map"))
      fail(PLAIT_INVALID_FILE, index.native(),
           " is damaged: an index of shards needs a weight_map");
    for (const auto &item : contents["weight_map"].items())
      shards[item.value().get<std::string>()].insert(item.key());
  });
  for (const auto &[shard, names] : shards) {
    std::string path = index.parent_path() / shard;
    addFile(mapFile(path), path, &names);
  }
}

void Weights::addFolder(const fs::path &folder) {
  std::error_code unreadable;
  std::set<fs::path> paths(fs::directory_iterator(folder, unreadable), {});
  for (const char *ending : {".safetensors.index.json", ".safetensors"}) {
    size_t before = files.size();
    // Copies from macOS bring a hidden file for each real one.
    for (const fs::path &path : paths)
      if (path.native().ends_with(ending) &&
          !path.filename().native().starts_with('.'))
        addPath(path);
    if (files.size() > before)
      return;
  }
  fail(PLAIT_IO_ERROR, "the folder ", folder.native(),
       " has no .safetensors file");
}

void Weights::addPath(const fs::path &path) {
  std::error_code missing;
  if (fs::is_directory(path, missing))
    addFolder(path);
  else if (path.extension() == ".json")
    addShards(path);
  else
    addFile(mapFile(path), path);
}

std::vector<const Weights::Tensor *> Weights::list() const {
  std::vector<const Tensor *> all;
  all.reserve(tensors.size());
  for (const auto &[path, tensor] : tensors)
    all.push_back(&tensor);
  return all;
}

const Weights::Tensor *Weights::find(std::string_view path, int dropped) const {
  for (; dropped > 0; --dropped) {
    size_t dot = path.find('.');
    if (dot == std::string_view::npos)
      return nullptr;
    path.remove_prefix(dot + 1);
  }
  auto found = tensors.find(path);
  return found == tensors.end() ? nullptr : &found->second;
}

std::vector<const DLTensor *>
Weights::match(const std::vector<std::string> &arguments) const {
  // A parameter's own name, and one level more, such as Flax's "params".
  constexpr int kMaxDropped = 2;
  std::vector<std::string> paths;
  std::map<std::string, std::vector<size_t>> parameters;
  for (const std::string &name : arguments) {
    size_t number = paths.size();
    std::string &path = paths.emplace_back(format::dottedPath(name, number));
    parameters[path.substr(0, path.find('.'))].push_back(number);
  }

  // The fullest names choose first, and a tensor serves one parameter.
  std::multimap<int, std::pair<std::string, ptrdiff_t>> byDropped;
  for (const auto &[parameter, members] : parameters) {
    int best = 0;
    ptrdiff_t most = 0;
    for (int dropped = 0; dropped <= kMaxDropped; ++dropped) {
      ptrdiff_t count = std::ranges::count_if(members, [&](size_t number) {
        return find(paths[number], dropped) != nullptr;
      });
      if (count > most)
        std::tie(best, most) = std::pair(dropped, count);
    }
    if (most > 0)
      byDropped.emplace(best, std::pair(parameter, most));
  }

  std::vector<const DLTensor *> found(arguments.size());
  std::map<const Tensor *, std::pair<size_t, int>> owners;
  for (const auto &[level, match] : byDropped) {
    const auto &[parameter, count] = match;
    const std::vector<size_t> &members = parameters[parameter];
    auto tensorOf = [&, dropped = level](size_t number) {
      return find(paths[number], dropped);
    };
    bool isTaken = false;
    for (size_t number : members)
      if (auto owner = owners.find(tensorOf(number)); owner != owners.end()) {
        isTaken = true;
        if (auto [other, dropped] = owner->second; dropped == level)
          refuse("one weight could be both ", paths[other], " and ",
                 paths[number], "; give it one of these names in full");
      }
    if (isTaken)
      continue;
    for (size_t number : members) {
      const Tensor *tensor = tensorOf(number);
      if (!tensor)
        refuse("the weight ", arguments[number], " is missing: the files have ",
               count, " of the ", members.size(), " arrays in ", parameter);
      if (tensor->obstacle)
        fail(PLAIT_INVALID_FILE, *tensor->obstacle);
      found[number] = &tensor->view;
      owners[tensor] = {number, level};
    }
  }
  return found;
}

} // namespace plait::runtime
