// The header of a .plait file, and the checks of a call. No code of it runs.

#include "format/File.h"
#include "plait/runtime.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <cstdlib>
#include <cstring>
#include <span>
#include <vector>

static bool succeeds(plait_error *error) {
  if (plait_error_status(error) == PLAIT_INTERNAL_ERROR)
    std::abort();
  plait_error_destroy(error);
  return error == nullptr;
}

namespace {
/// Tensors with room for the runtime to describe them.
struct Blanks {
  explicit Blanks(std::span<const plait_tensor_info *const> infos) {
    for (const plait_tensor_info *info : infos)
      tensors.emplace_back().shape = shapes.emplace_back(info->rank).data();
  }

  std::vector<std::vector<int64_t>> shapes;
  std::vector<DLTensor> tensors;
};
} // namespace

static void describeCall(plait_session *session,
                         const plait_function_info &function) {
  std::vector<int64_t> sizes;
  for (const auto *symbol : std::span(function.symbols, function.symbol_count))
    sizes.push_back(symbol->typical);
  Blanks arguments({function.arguments, function.argument_count});
  Blanks results({function.results, function.result_count});
  if (succeeds(plait_session_argument_shapes(
          session, &function, sizes.data(), sizes.size(),
          arguments.tensors.data(), arguments.tensors.size())))
    succeeds(plait_session_result_shapes(
        session, &function, arguments.tensors.data(), arguments.tensors.size(),
        results.tensors.data(), results.tensors.size()));
}

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const char *data, size_t size) {
  // With a wrong checksum, no change would get any further.
  std::vector<char> file(data, data + size);
  if (plait::format::Preamble preamble; size >= sizeof(preamble)) {
    std::memcpy(&preamble, data, sizeof(preamble));
    if (preamble.headerSize <= size - sizeof(preamble))
      preamble.headerChecksum =
          XXH3_64bits(data + sizeof(preamble), preamble.headerSize);
    std::memcpy(file.data(), &preamble, sizeof(preamble));
  }

  plait_executable *executable = nullptr;
  if (!succeeds(plait_executable_load_copy(file.data(), size, "input",
                                           PLAIT_LOAD_ALLOW_UNSUPPORTED,
                                           &executable)))
    return 0;
  const plait_executable_info &info = *plait_executable_describe(executable);
  if (plait_session *session = nullptr;
      succeeds(plait_session_create(executable, &session))) {
    for (const auto *function : std::span(info.functions, info.function_count))
      describeCall(session, *function);
    plait_session_destroy(session);
  }
  plait_executable_destroy(executable);
  return 0;
}
