// How the names of arguments meet those of weights and state.

#pragma once

#include <string>
#include <string_view>

namespace plait::format {

/// JAX's `params['layers'][0].scale`, and `params/layers/0/scale`, are both
/// `params.layers.0.scale`. An argument without a name is such as `arg3`.
inline std::string dottedPath(std::string_view name, size_t argument = 0) {
  std::string path;
  for (char letter : name) {
    if (letter == '[' || letter == '/')
      path += '.';
    else if (letter != ']' && letter != '\'' && letter != '"')
      path += letter;
  }
  return name.empty() ? "arg" + std::to_string(argument) : path;
}

/// Whether `path` is `group`, or lies inside it.
inline bool isWithin(std::string_view path, std::string_view group) {
  return path.starts_with(group) &&
         (path.size() == group.size() || path[group.size()] == '.');
}

} // namespace plait::format
