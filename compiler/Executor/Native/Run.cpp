#include "Executor/Native/Run.h"

#include "format/CallingConvention.h"
#include "mlir/IR/Threading.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/Memory.h"

#include <cfenv>
#include <dlfcn.h>

using namespace mlir;
using llvm::sys::Memory;

namespace plait::executor {
namespace {

struct Context : format::CallContext {
  MLIRContext *threads;
};

/// The caller's mode may flush subnormals, or round another way.
void inDefaultFloatMode(function_ref<void()> work) {
  std::fenv_t saved;
  std::fegetenv(&saved);
  std::fesetenv(FE_DFL_ENV);
  work();
  std::fesetenv(&saved);
}

void parallelFor(format::CallContext *context, format::TaskFunction run,
                 void *closure, int64_t count, int64_t grain) {
  constexpr int64_t kMaxPieces = 64;
  int64_t step = std::max(grain, count / kMaxPieces);
  mlir::parallelFor(static_cast<Context *>(context)->threads, 0,
                    llvm::divideCeil(count, step), [&](size_t piece) {
                      int64_t begin = static_cast<int64_t>(piece) * step;
                      inDefaultFloatMode([&] {
                        run(closure, begin, std::min(begin + step, count));
                      });
                    });
}

llvm::sys::OwningMemoryBlock load(ImageOp image) {
  std::error_code error;
  llvm::sys::OwningMemoryBlock memory(
      Memory::allocateMappedMemory(image.getCode().size(), nullptr,
                                   Memory::MF_READ | Memory::MF_WRITE, error));
  if (error)
    llvm::reportFatalInternalError(llvm::errorCodeToError(error));
  auto *code = static_cast<char *>(memory.base());
  llvm::copy(image.getCode(), code);
  for (auto [offset, import] : llvm::zip(
           image.getSlots(), image.getImports().getAsRange<StringAttr>())) {
    uint64_t stored = llvm::support::endian::read64le(code + offset);
    void *address =
        import.empty() ? code + stored : dlsym(RTLD_DEFAULT, import.data());
    std::memcpy(code + offset, static_cast<void *>(&address), sizeof(address));
  }
  error = Memory::protectMappedMemory(memory.getMemoryBlock(),
                                      Memory::MF_READ | Memory::MF_EXEC);
  if (error)
    llvm::reportFatalInternalError(llvm::errorCodeToError(error));
  return memory;
}

} // namespace

void runInProcess(ExportOp entry, ArrayRef<void *> buffers, void *scratch) {
  ImageOp image = *entry->getBlock()->getOps<ImageOp>().begin();
  llvm::sys::OwningMemoryBlock code = load(image);
  auto function = reinterpret_cast<format::NativeFunction>(
      static_cast<char *>(code.base()) +
      image.getOffsetOf(entry.getFunction()));
  Context context = {{}, entry.getContext()};
  context.parallelFor = parallelFor;
  SmallVector<int64_t> unusedSizes(symbolsOf(entry).size());
  inDefaultFloatMode(
      [&] { function(&context, buffers.data(), unusedSizes.data(), scratch); });
}

} // namespace plait::executor
