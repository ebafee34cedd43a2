#include "Inputs.h"

#include "ArrayFiles.h"
#include "ArrayText.h"
#include "Convert.h"
#include "Failure.h"
#include "Files.h"
#include "Terminal.h"
#include "llvm/ADT/StringExtras.h"

#include <variant>

using namespace llvm;

namespace plait::tool {

static std::string describeArgument(const plait_function_info &function,
                                    size_t index) {
  StringRef name = function.arguments[index]->name;
  if (name.empty())
    return formatv("argument {0}", index);
  return formatv("argument {0} ({1})", index, name);
}

[[noreturn]] static void refuseCount(const plait_function_info &function,
                                     size_t count, StringRef detail = "") {
  fail(Refused, "{0} takes {1}, but got {2}{3}: {4}", function.name,
       counted(function.argument_count, "argument"), count, detail,
       function.signature);
}

namespace {
class InputReader {
public:
  InputReader(const plait_function_info &function, int rank)
      : function(function), rank(rank), inputs(function.argument_count) {}

  void add(const std::string &word) {
    if (isLiteral(word)) {
      positional.emplace_back(word);
      return;
    }
    File file = readFile(word);
    StringRef path = file->getBufferIdentifier();
    if (isNpy(file->getBuffer()))
      positional.emplace_back(openNpy(file));
    else if (isNpz(file->getBuffer()))
      addArchive(openNpz(file), path, /*ordered=*/true);
    else if (isSafetensors(file->getBuffer()))
      addArchive(openSafetensors(file), path, /*ordered=*/false);
    else
      fail(Refused, "{0} is not a .npy, .npz or .safetensors file", path);
  }

  Inputs finish() {
    size_t count = positional.size() + (inputs.size() - gaps().size());
    if (count > inputs.size())
      refuseCount(function, count);
    for (auto [item, index] : zip_first(positional, gaps())) {
      if (auto *literal = std::get_if<std::string>(&item)) {
        Array whole = parseLiteral(*literal, function.arguments[index]->dtype,
                                   describeArgument(function, index));
        read(index,
             [&](ChooseBox choose) { return readBox(whole.view(), choose); });
      } else {
        read(index, std::get<StoredArray>(item).read);
      }
    }
    return std::move(inputs);
  }

private:
  void read(size_t index, function_ref<Array(ChooseBox)> readPart) {
    const plait_sharding_info *sharding = function.arguments[index]->sharding;
    Array &input = inputs[index].emplace(readPart([&](const Shape &whole) {
      Box box = wholeOf(whole);
      if (sharding)
        check(plait_locate_shard(
            sharding, rank, describeArgument(function, index).c_str(),
            static_cast<int32_t>(whole.size()), whole.data(), box.starts.data(),
            box.sizes.data()));
      return box;
    }));
    if (sharding && sharding->is_stacked)
      input.unstack();
    if (input.dtype().code == kOpaqueByte.code)
      input.retype(typeOfOpaqueBytes(index));
  }

  DLDataType typeOfOpaqueBytes(size_t index) const {
    DLDataType expected = function.arguments[index]->dtype;
    if (!isForeignToNumPy(expected) || expected.bits > 8)
      fail(Refused,
           "{0} was saved with a one-byte type that NumPy lacks; expected {1}",
           describeArgument(function, index), plait_dtype_name(expected));
    return expected;
  }

  std::vector<size_t> gaps() const {
    std::vector<size_t> indices;
    for (size_t index = 0; index < inputs.size(); ++index)
      if (!inputs[index])
        indices.push_back(index);
    return indices;
  }

  /// An argument goes by its own name, and by "arg" and its number.
  std::optional<size_t> findArgument(StringRef name) const {
    for (size_t index = 0; index < inputs.size(); ++index)
      if (!name.empty() && name == function.arguments[index]->name)
        return index;
    size_t index = 0;
    if (name.consume_front("arg") && to_integer(name, index, 10) &&
        index < inputs.size())
      return index;
    return std::nullopt;
  }

  void addArchive(const std::vector<StoredArray> &arrays, StringRef path,
                  bool ordered) {
    bool byName = (!ordered && arrays.size() > 1) ||
                  any_of(arrays, [&](const StoredArray &array) {
                    return findArgument(array.name).has_value();
                  });
    for (const StoredArray &array : arrays) {
      if (!byName) {
        positional.emplace_back(array);
        continue;
      }
      std::optional<size_t> index = findArgument(array.name);
      if (!index)
        fail(Refused,
             "{0} holds '{1}', which is neither arg0, arg1, ... nor the name "
             "of an argument of {2}",
             path, array.name, function.signature);
      if (inputs[*index])
        fail(Refused, "{0} gives {1} a second time", path,
             describeArgument(function, *index));
      read(*index, array.read);
    }
  }

  const plait_function_info &function;
  int rank;
  Inputs inputs;
  /// A literal is parsed once its argument, and so its type, is known.
  std::vector<std::variant<StoredArray, std::string>> positional;
};
} // namespace

Inputs readInputs(ArrayRef<std::string> words,
                  const plait_function_info &function, bool converts,
                  int rank) {
  InputReader reader(function, rank);
  for (const std::string &word : words)
    reader.add(word);
  Inputs inputs = reader.finish();
  for (auto [index, input] : enumerate(inputs)) {
    DLDataType expected = function.arguments[index]->dtype;
    if (!input || !isConvertible(input->dtype(), expected))
      continue;
    StringRef from = plait_dtype_name(input->dtype());
    StringRef to = plait_dtype_name(expected);
    if (from != to && !converts)
      fail(Refused,
           "{0} has element type {1}; the program expects {2}; pass --convert "
           "to convert it",
           describeArgument(function, index), from, to);
    if (from != to)
      input = convert(*input, expected, describeArgument(function, index));
  }
  return inputs;
}

std::vector<Array> requireAll(Inputs inputs,
                              const plait_function_info &function) {
  std::vector<Array> arguments;
  size_t count = count_if(inputs, isGiven);
  for (auto [index, input] : enumerate(inputs)) {
    if (!input)
      refuseCount(function, count,
                  "; " + describeArgument(function, index) + " is missing");
    arguments.push_back(std::move(*input));
  }
  return arguments;
}

} // namespace plait::tool
