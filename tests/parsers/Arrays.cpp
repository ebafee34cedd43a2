// .npy, .npz, safetensors and literals.

#include "plait/ArrayFiles.h"
#include "plait/ArrayText.h"
#include "plait/Failure.h"

using namespace plait::tool;

static void readAndPrint(llvm::MemoryBufferRef file) {
  llvm::StringRef bytes = file.getBuffer();
  File shared =
      llvm::MemoryBuffer::getMemBuffer(file, /*RequiresNullTerminator=*/false);
  if (isNpy(bytes))
    return printArray(llvm::nulls(), openNpy(shared).read(wholeOf));
  if (isNpz(bytes) || isSafetensors(bytes)) {
    for (const StoredArray &stored :
         isNpz(bytes) ? openNpz(shared) : openSafetensors(shared))
      printArray(llvm::nulls(), stored.read(wholeOf));
    return;
  }
  // The first two bytes choose the literal's type.
  if (bytes.size() < 2)
    return;
  DLDataType type = {bytes.bytes_begin()[0], bytes.bytes_begin()[1], 1};
  if (plait_dtype_name(type))
    printArray(llvm::nulls(), parseLiteral(bytes.substr(2), type, "input"));
}

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const char *data, size_t size) {
  try {
    readAndPrint({{data, size}, "input"});
  } catch (const Failure &failure) {
    if (failure.status == Bug)
      throw;
  }
  return 0;
}
