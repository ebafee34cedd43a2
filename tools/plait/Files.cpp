#include "Files.h"

#include "Failure.h"
#include "llvm/Support/Error.h"

using namespace llvm;

namespace plait::tool {

std::unique_ptr<MemoryBuffer> readFile(const std::string &path) {
  auto file = MemoryBuffer::getFileOrSTDIN(path, /*IsText=*/false,
                                           /*RequiresNullTerminator=*/false);
  if (!file)
    fail(Refused, "cannot open {0}: {1}", path, file.getError().message());
  return std::move(*file);
}

void writeFile(const std::string &path,
               function_ref<void(raw_ostream &)> write) {
  Error error = writeToOutput(path, [&](raw_ostream &os) {
    write(os);
    return Error::success();
  });
  if (error)
    fail(Refused, "cannot write {0}", toString(std::move(error)));
}

} // namespace plait::tool
