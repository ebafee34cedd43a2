#include "CodeImage.h"

#include "Error.h"
#include "Processor.h"
#include "format/CallingConvention.h"
#include "modules/Modules.h"

#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <unordered_map>

namespace plait::runtime {
namespace {

/// Naming the type picks the C function among its C++ overloads.
template <typename Signature>
uintptr_t addressOf(Signature *function) {
  return reinterpret_cast<uintptr_t>(function);
}

template <typename T>
using Unary = T(T);
template <typename T>
using Binary = T(T, T);
template <typename T>
using Ternary = T(T, T, T);
template <typename T>
using TwoResults = void(T, T *, T *);

/// The keys of `stablehlo.rng`, which only have to differ.
uint64_t nextSeed() {
  static std::atomic<uint64_t> seed = 0;
  return seed.fetch_add(1, std::memory_order_relaxed);
}

/// The functions that generated code may call. Zero for any other.
uintptr_t findImport(std::string_view name) {
  // clang-format off
#define PLAIT_MATH(Shape, name)                                                \
  {#name, addressOf<Shape<double>>(::name)},                                   \
  {#name "f", addressOf<Shape<float>>(::name##f)}
  static const std::unordered_map<std::string_view, uintptr_t> imports = {
      PLAIT_MATH(Unary, sin),       PLAIT_MATH(Unary, cos),
      PLAIT_MATH(Unary, tan),       PLAIT_MATH(Unary, tanh),
      PLAIT_MATH(Unary, exp),       PLAIT_MATH(Unary, exp2),
      PLAIT_MATH(Unary, expm1),     PLAIT_MATH(Unary, log),
      PLAIT_MATH(Unary, log2),      PLAIT_MATH(Unary, log1p),
      PLAIT_MATH(Unary, sqrt),      PLAIT_MATH(Unary, cbrt),
      PLAIT_MATH(Unary, floor),     PLAIT_MATH(Unary, ceil),
      PLAIT_MATH(Unary, trunc),     PLAIT_MATH(Unary, round),
      PLAIT_MATH(Unary, roundeven), PLAIT_MATH(Unary, rint),
      PLAIT_MATH(Unary, nearbyint), PLAIT_MATH(Binary, pow),
      PLAIT_MATH(Binary, atan2),    PLAIT_MATH(Binary, fmod),
      PLAIT_MATH(Ternary, fma),     PLAIT_MATH(TwoResults, sincos),
      {"memcpy", addressOf(::memcpy)},
      {"memmove", addressOf(::memmove)},
      {"memset", addressOf(::memset)},
      {format::kNextSeed, addressOf(nextSeed)},
  };
#undef PLAIT_MATH
  // clang-format on
  auto found = imports.find(name);
  return found == imports.end() ? addressOf(findModuleFunction(name))
                                : found->second;
}

/// Lets `perf report` name the kernels.
void appendToPerfMap(const format::VariantT &variant, uintptr_t base) {
  std::string lines;
  for (const auto &symbol : variant.symbols)
    lines += concat(std::hex, base + symbol->offset, " ", symbol->size, " ",
                    symbol->name, "\n");
  std::ofstream(concat("/tmp/perf-", getpid(), ".map"), std::ios::app) << lines;
}

} // namespace

std::optional<std::string> findUnmetNeed(const format::VariantT &variant) {
  if (variant.architecture != kArchitecture)
    return concat("the architecture ", variant.architecture,
                  ", but this machine is ", kArchitecture);

  std::vector<std::string_view> missing;
  for (const std::string &feature : variant.features)
    if (!hasProcessorFeature(feature))
      missing.push_back(feature);
  if (!missing.empty())
    return concat(join(missing), ", which this processor lacks");

  for (const auto &relocation : variant.relocations)
    if (!relocation->import_.empty() && findImport(relocation->import_) == 0)
      return concat("the function ", relocation->import_,
                    ", which this runtime lacks");
  return std::nullopt;
}

Memory loadCodeImage(const format::VariantT &variant,
                     std::span<const std::byte> code) {
  Memory image = copyToPages(code, "code");
  auto base = reinterpret_cast<uintptr_t>(image.data());

  for (const auto &relocation : variant.relocations) {
    std::byte *slot = image.data() + relocation->offset;
    uint64_t value = 0;
    std::memcpy(&value, slot, sizeof(value));
    value = relocation->import_.empty() ? value + base
                                        : findImport(relocation->import_);
    std::memcpy(slot, &value, sizeof(value));
  }
  if (mprotect(image.data(), image.size, PROT_READ | PROT_EXEC) != 0)
    failWithErrno(PLAIT_UNSUPPORTED, "cannot make memory executable");

  auto *start = reinterpret_cast<char *>(image.data());
  __builtin___clear_cache(start, start + code.size());

  const char *perfMap = std::getenv("PLAIT_PERF_MAP");
  if (perfMap && std::string_view(perfMap) == "1")
    appendToPerfMap(variant, base);
  return image;
}

} // namespace plait::runtime
