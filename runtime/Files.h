// Reading and writing whole files.

#pragma once

#include "Memory.h"

#include <string>

namespace plait::runtime {

/// A read-only view of a file.
Memory mapFile(const std::string &path);

/// Replaces the file at `path`, or leaves it as it was.
void writeFileAtomically(const std::string &path,
                         std::span<const std::byte> bytes);

} // namespace plait::runtime
