// The one place that distrusts a file's bytes.

#pragma once

#include "format/File.h"

#include <cstddef>
#include <span>
#include <string_view>

namespace plait::runtime {

struct FileContents {
  uint32_t version;
  format::HeaderT header;
};

/// Verifies every byte of the file, and every index and offset in its header,
/// so that the rest of the runtime can follow them unchecked.
FileContents readFile(std::span<const std::byte> file, std::string_view name);

} // namespace plait::runtime
