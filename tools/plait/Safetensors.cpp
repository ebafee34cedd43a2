#include "ArrayFiles.h"
#include "Failure.h"
#include "Program.h"

using namespace llvm;

namespace plait::tool {

/// It starts with the length of a JSON header, and then that header.
bool isSafetensors(StringRef bytes) {
  return bytes.substr(sizeof(uint64_t)).starts_with('{');
}

std::vector<NamedArray> readSafetensors(MemoryBufferRef file) {
  plait_weights *opened = nullptr;
  check(plait_weights_open_copy(file.getBufferStart(), file.getBufferSize(),
                                file.getBufferIdentifier().str().c_str(),
                                &opened));
  Weights owner(opened);
  std::vector<NamedArray> arrays;
  const char *name = nullptr;
  while (const DLTensor *tensor =
             plait_weights_get(opened, arrays.size(), &name)) {
    // Only matching says why a tensor cannot be used.
    const DLTensor *matched = nullptr;
    check(plait_weights_match(opened, &name, 1, &matched));
    if (!plait_dtype_name(tensor->dtype))
      fail(Refused, "{0} has a tensor of an element type that Plait lacks",
           file.getBufferIdentifier());
    arrays.push_back({name, Array(*tensor)});
  }
  return arrays;
}

} // namespace plait::tool
