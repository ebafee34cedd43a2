#include "Weights.h"

#include "Error.h"
#include "Files.h"
#include "format/Names.h"

#include <algorithm>
#include <tuple>

namespace plait::runtime {

namespace fs = std::filesystem;

void Weights::add(StoredTensor tensor, const std::string &file) {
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
  readSafetensors(file.bytes(), name, [&](StoredTensor tensor) {
    if (!wanted || wanted->contains(tensor.name))
      add(std::move(tensor), name);
  });
  files.push_back(file);
}

void Weights::addShards(const fs::path &index) {
  for (const auto &[shard, names] :
       readShardIndex(mapFile(index).bytes(), index)) {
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

std::vector<const StoredTensor *> Weights::list() const {
  std::vector<const StoredTensor *> all;
  all.reserve(tensors.size());
  for (const auto &[path, tensor] : tensors)
    all.push_back(&tensor);
  return all;
}

const StoredTensor *Weights::find(std::string_view path, int dropped) const {
  for (; dropped > 0; --dropped) {
    size_t dot = path.find('.');
    if (dot == std::string_view::npos)
      return nullptr;
    path.remove_prefix(dot + 1);
  }
  auto found = tensors.find(path);
  return found == tensors.end() ? nullptr : &found->second;
}

/// The arguments whose paths start with one name.
struct Weights::Parameter {
  std::string name;
  std::vector<size_t> members;
  /// How much of their paths the files leave out, and how many they then have.
  int dropped = 0;
  ptrdiff_t present = 0;
};

/// Those of which the files have anything. The fullest names come first.
std::vector<Weights::Parameter>
Weights::findParameters(const std::vector<std::string> &paths) const {
  // A parameter's own name, and one level more, such as Flax's "params".
  constexpr int kMaxDropped = 2;
  std::map<std::string, std::vector<size_t>> byName;
  for (size_t number = 0; const std::string &path : paths)
    byName[path.substr(0, path.find('.'))].push_back(number++);

  std::vector<Parameter> parameters;
  for (const auto &[name, members] : byName) {
    Parameter best = {name, members};
    for (int dropped = 0; dropped <= kMaxDropped; ++dropped) {
      ptrdiff_t present = std::ranges::count_if(members, [&](size_t number) {
        return find(paths[number], dropped) != nullptr;
      });
      if (present > best.present) {
        best.dropped = dropped;
        best.present = present;
      }
    }
    if (best.present > 0)
      parameters.push_back(std::move(best));
  }
  std::ranges::sort(parameters, {}, [](const Parameter &parameter) {
    return std::tie(parameter.dropped, parameter.name);
  });
  return parameters;
}

std::vector<const DLTensor *>
Weights::match(const std::vector<std::string> &arguments) const {
  std::vector<std::string> paths;
  paths.reserve(arguments.size());
  for (const std::string &name : arguments)
    paths.push_back(format::dottedPath(name, paths.size()));

  // A tensor serves one parameter: the first that asks for it.
  struct Owner {
    size_t argument;
    int dropped;
  };
  std::map<const StoredTensor *, Owner> owners;
  std::vector<const DLTensor *> found(arguments.size());
  for (const auto &[name, members, dropped, present] : findParameters(paths)) {
    bool isTaken = false;
    for (size_t number : members) {
      auto owner = owners.find(find(paths[number], dropped));
      if (owner == owners.end())
        continue;
      isTaken = true;
      if (owner->second.dropped == dropped)
        refuse("one weight could be both ", paths[owner->second.argument],
               " and ", paths[number], "; give it one of these names in full");
    }
    if (isTaken)
      continue;
    for (size_t number : members) {
      const StoredTensor *tensor = find(paths[number], dropped);
      if (!tensor)
        refuse("the weight ", arguments[number], " is missing: the files have ",
               present, " of the ", members.size(), " arrays in ", name);
      if (tensor->obstacle)
        fail(PLAIT_INVALID_FILE, *tensor->obstacle);
      found[number] = &tensor->view;
      owners[tensor] = {number, dropped};
    }
  }
  return found;
}

} // namespace plait::runtime
