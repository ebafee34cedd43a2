// A file's header, in the C API's terms.

#pragma once

#include "FileReader.h"
#include "plait/runtime.h"

#include <memory_resource>

namespace plait::runtime {

/// Such as "main(x: f32[n]) -> f32[n]".
std::string signatureOf(const format::FunctionT &function);

/// Everything but the fields `name`, `file_bytes` and `chosen_variant`. The
/// description points into `contents` and `storage`.
plait_executable_info describe(const FileContents &contents,
                               std::span<const std::byte> file,
                               std::pmr::monotonic_buffer_resource &storage);

} // namespace plait::runtime
