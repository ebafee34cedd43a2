// The one place that distrusts a file's bytes.

#pragma once

#include "format/File.h"

#include <cstddef>
#include <span>
#include <string_view>
#include <vector>

namespace plait::runtime {

struct FileContents {
  uint32_t version;
  format::HeaderT header;
};

/// Verifies every byte of the file, and every index and offset in its header,
/// so that the rest of the runtime can follow them unchecked.
FileContents readFile(std::span<const std::byte> file, std::string_view name);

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

} // namespace plait::runtime
