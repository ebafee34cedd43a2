// Named tensors in safetensors files, and which arguments they are for.

#pragma once

#include "Memory.h"
#include "Safetensors.h"

#include <filesystem>
#include <map>
#include <set>
#include <vector>

namespace plait::runtime {

class Weights {
public:
  using Names = std::set<std::string>;

  /// A safetensors file, the JSON index of shards, or a folder with either.
  void addPath(const std::filesystem::path &path);
  /// Takes the `wanted` tensors, or all.
  void addFile(const Memory &file, const std::string &name,
               const Names *wanted = nullptr);

  /// In the order of their names.
  std::vector<const StoredTensor *> list() const;
  /// For each of a function's arguments, its weight or null. The arguments of
  /// one parameter, such as `params['bias']` and `params['scale']`, must all
  /// have one if any has. The files may leave out the start of their paths.
  std::vector<const DLTensor *>
  match(const std::vector<std::string> &arguments) const;

private:
  void add(StoredTensor tensor, const std::string &file);
  void addFolder(const std::filesystem::path &folder);
  void addShards(const std::filesystem::path &index);
  /// By a dotted path, without its first `dropped` components.
  const StoredTensor *find(std::string_view path, int dropped) const;
  struct Parameter;
  std::vector<Parameter>
  findParameters(const std::vector<std::string> &paths) const;

  std::vector<Memory> files;
  /// By dotted path.
  std::map<std::string, StoredTensor, std::less<>> tensors;
};

} // namespace plait::runtime
