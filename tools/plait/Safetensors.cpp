#include "ArrayFiles.h"
#include "Failure.h"
#include "Handles.h"

using namespace llvm;

namespace plait::tool {

/// It starts with the length of a JSON header, and then that header.
bool isSafetensors(StringRef bytes) {
  return bytes.substr(sizeof(uint64_t)).starts_with('{');
}

std::vector<StoredArray> openSafetensors(const File &file) {
  plait_weights *opened = nullptr;
  // A buffer's name ends in a zero. One that is not mapped is small, or a pipe.
  const char *path = file->getBufferIdentifier().begin();
  if (file->getBufferKind() == MemoryBuffer::MemoryBuffer_MMap)
    check(plait_weights_open(&path, 1, &opened));
  else
    check(plait_weights_open_copy(file->getBufferStart(), file->getBufferSize(),
                                  path, &opened));
  std::shared_ptr<plait_weights> owner = Weights(opened);
  std::vector<StoredArray> arrays;
  const char *name = nullptr;
  while (const DLTensor *tensor =
             plait_weights_get(opened, arrays.size(), &name)) {
    // Only matching says why a tensor cannot be used.
    const DLTensor *matched = nullptr;
    check(plait_weights_match(opened, &name, 1, &matched));
    if (!plait_dtype_name(tensor->dtype))
      fail(Refused, "{0} has a tensor of an element type that Plait lacks",
           path);
    arrays.push_back({name, [owner, tensor](ChooseBox choose) {
                        return readBox(*tensor, choose);
                      }});
  }
  return arrays;
}

} // namespace plait::tool
