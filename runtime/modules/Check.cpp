#include "modules/Check.h"

#include "Error.h"
#include "Tensors.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstring>

namespace plait::runtime {
namespace {

template <typename T>
std::string show(const std::byte *element) {
  T value;
  std::memcpy(&value, element, sizeof(value));
  std::array<char, 32> text;
  std::string digits(text.data(),
                     std::to_chars(text.begin(), text.end(), value).ptr);
  bool looksWhole = digits.find_first_of(".en") == std::string::npos;
  return std::is_floating_point_v<T> && looksWhole ? digits + ".0" : digits;
}

std::string show(const std::byte *element, DLDataType type) {
  std::string_view name = typeName(type);
  if (name == "bool")
    return *element == std::byte{0} ? "False" : "True";
  if (name == "f32")
    return show<float>(element);
  if (name == "f64")
    return show<double>(element);
  if (name == "i32")
    return show<int32_t>(element);
  if (name == "i64")
    return show<int64_t>(element);
  if (name == "u32")
    return show<uint32_t>(element);
  if (name == "u64")
    return show<uint64_t>(element);
  return concat("<", name, ">");
}

/// A scalar, or the first elements of anything else.
std::string show(const DLTensor &tensor) {
  constexpr int64_t kMostShown = 16;
  const auto *data = static_cast<const std::byte *>(tensor.data);
  if (tensor.ndim == 0)
    return show(data, tensor.dtype);
  int64_t width = elementBytes(tensor.dtype);
  int64_t count = denseBytes(tensor) / width;
  std::string text;
  for (int64_t index = 0; index < std::min(count, kMostShown); ++index)
    text +=
        concat(index == 0 ? "" : " ", show(data + index * width, tensor.dtype));
  return concat("[", text, count > kMostShown ? " ...]" : "]");
}

} // namespace

const char *runCheck(const plait_custom_call *call) {
  if (call->operand_count == 0 || call->result_count != 0 ||
      call->operands[0].dtype.code != PLAIT_DL_BOOL)
    return "plait.check needs booleans as its first operand, and no result";
  const DLTensor &truths = call->operands[0];
  int64_t count = denseBytes(truths);
  if (count == 0 || !std::memchr(truths.data, 0, count))
    return nullptr;

  thread_local std::string message;
  message = call->config;
  for (size_t index = 1; index < call->operand_count; ++index)
    fillSlot(message, index - 1, show(call->operands[index]));
  return message.c_str();
}

} // namespace plait::runtime
