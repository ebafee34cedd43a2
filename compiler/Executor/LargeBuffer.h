// Memory for a program's weights.

#pragma once

#include "format/File.h"
#include "llvm/Support/MemoryBuffer.h"

#include <sys/mman.h>

namespace plait::executor {

/// In huge pages, which are filled with far fewer faults, and streamed faster.
/// Null if there is not enough memory.
inline std::unique_ptr<llvm::WritableMemoryBuffer> allocateLarge(size_t size) {
  auto buffer = llvm::WritableMemoryBuffer::getNewUninitMemBuffer(
      size, "", llvm::Align(format::kPageSize));
  if (buffer)
    madvise(buffer->getBufferStart(), size, MADV_HUGEPAGE);
  return buffer;
}

} // namespace plait::executor
