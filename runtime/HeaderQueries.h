// What follows from a file's header, although no field states it.

#pragma once

#include "format/File.h"

#include <string_view>
#include <vector>

namespace plait::runtime {

/// Zero for a malformed mesh.
int32_t countRanks(const format::MeshT &mesh);

/// The symbols that are known when a call starts.
size_t countEntrySymbols(const format::FunctionT &function);

/// For each size node, how many of the function's symbols, from the first on,
/// must be known to evaluate it.
std::vector<size_t> symbolsNeeded(const format::FunctionT &function);

/// `module` is "cuda" or "tensorrt".
bool hasWorkFor(const format::VariantT &variant, std::string_view module);
/// The better of those two that the variant has work for, or else empty.
const char *deviceOf(const format::VariantT &variant);

/// The modules that its code needs. Those of devices come first, since the
/// others are of no use without them.
std::vector<std::string_view> modulesOf(const format::VariantT &variant);

} // namespace plait::runtime
