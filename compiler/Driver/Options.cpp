#include "Driver/Options.h"

#include "StableHLO/Shapes/Bounds.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <cmath>

using namespace llvm;
using mlir::detail::PassOptions;

namespace plait {

SmallVector<StringRef> getSpellings(Target) {
  return to_vector_of<StringRef>(
      map_range(allTargets(), std::mem_fn(&plan::BackendEntry::name)));
}

SmallVector<StringRef> getSpellings(OptLevel) { return {"0", "1", "2"}; }

SmallVector<StringRef> getSpellings(Host) { return {"native", "lua"}; }

SmallVector<StringRef> getSpellings(Input) {
  return {"any", "stablehlo", "tensorrt"};
}

SmallVector<StringRef> getSpellings(Precision) {
  return {"exact", "tf32", "f16", "bf16"};
}

static SmallVector<StringRef> getSpellings(bool) { return {"false", "true"}; }

template <typename Choice>
static Expected<Choice> parseValue(StringRef name, StringRef text) {
  SmallVector<StringRef> spellings = getSpellings(Choice());
  for (auto [index, spelling] : enumerate(spellings))
    if (text.trim().equals_insensitive(spelling))
      return static_cast<Choice>(index);
  return createStringError(
      formatv("option '{0}' cannot be '{1}'; the choices are: {2}", name, text,
              join(spellings, ", ")));
}

template <>
Expected<std::string> parseValue(StringRef name, StringRef text) {
  // These delimit values in the printed form, which has no way to escape them.
  if (size_t at = text.find_first_of("{}\"'"); at != StringRef::npos)
    return createStringError(formatv(
        "option '{0}' cannot be '{1}': the character {2} is not allowed", name,
        text, text[at]));
  return text.trim().str();
}

template <typename T, typename Parser>
static Error assign(PassOptions::Option<T, Parser> &option, StringRef text) {
  Expected<T> value = parseValue<T>(option.ArgStr, text);
  if (!value)
    return value.takeError();
  option = *value;
  return Error::success();
}

template <typename T, typename Parser>
static Error assign(PassOptions::ListOption<T, Parser> &list, StringRef text) {
  if (list.isDefaultAssigned()) {
    list.clear();
    list.overwriteDefault();
  }
  for (StringRef element : split(text, ',')) {
    if (element.trim().empty())
      return createStringError(formatv(
          "option '{0}' has an empty item in '{1}'", list.ArgStr, text));
    Expected<T> value = parseValue<T>(list.ArgStr, element);
    if (!value)
      return value.takeError();
    list.push_back(*value);
  }
  return Error::success();
}

template <typename... Options>
static Error assignByName(StringRef name, StringRef text, Options &...options) {
  std::optional<Error> outcome;
  auto assignIfNamed = [&](auto &option) {
    if (option.ArgStr == name)
      outcome.emplace(assign(option, text));
  };
  (assignIfNamed(options), ...);
  if (outcome)
    return std::move(*outcome);
  return createStringError(formatv("unknown option '{0}'; the options are: {1}",
                                   name, join_items(", ", options.ArgStr...)));
}

Error TaskOptions::set(StringRef name, StringRef value) {
  // A path may hold any character, commas too.
  if (name == compile.weights.ArgStr) {
    compile.weights.push_back(value.str());
    return Error::success();
  }
  return assignByName(
      name, value, compile.bounds, compile.targets, compile.preferTarget,
      compile.deviceArrays, compile.cpus, compile.host, compile.entry,
      compile.weights, compile.state, compile.memoryLimit, compile.specialize,
      compile.specializeFor, compile.optLevel, compile.customCalls,
      compile.flushSubnormals, compile.tensorrtPrecision,
      compile.tensorrtWorkspace, compile.buildEngines, compile.clampSlices,
      compile.input, compile.keepTokens, compile.keepLaunches,
      compile.keepDeviceIR, compile.plantFault, debug.printIRBefore,
      debug.printIRAfter, debug.timing, debug.crashReproducer);
}

Expected<int64_t> parseBytes(const PassOptions::Option<std::string> &option) {
  StringRef text = option;
  if (text.empty())
    return 0;
  StringRef number =
      text.take_while([](char c) { return isDigit(c) || c == '.'; });
  std::string unit = text.drop_front(number.size()).trim().lower();
  double bytes = 0;
  if (!number.getAsDouble(bytes))
    for (auto [power, prefix] : enumerate(std::array{"", "k", "m", "g", "t"}))
      for (auto [suffix, base] :
           {std::pair{"", 1024.0}, {"ib", 1024.0}, {"b", 1000.0}})
        if (unit == std::string(prefix) + suffix && unit != "ib")
          return static_cast<int64_t>(
              std::min(bytes * std::pow(base, power), 0x1p62));
  return createStringError("option '" + option.ArgStr + "' cannot be '" + text +
                           "'; it must be like 4096, 256MiB or 1.5GB");
}

Expected<SizeChoices> parseSizeChoices(ArrayRef<std::string> items) {
  constexpr size_t kMaxCombinations = 64;
  SizeChoices choices;
  StringRef name;
  for (StringRef item : items) {
    if (item.contains('='))
      std::tie(name, item) = item.split('=');
    name = name.trim();
    int64_t value = 0;
    if (name.empty() || item.trim().getAsInteger(10, value))
      return createStringError("option 'specialize-for' cannot be '" +
                               join(items, ",") +
                               "'; it must be like batch=1,8");
    auto known =
        std::ranges::find(choices, name, &SizeChoices::value_type::first);
    if (known == choices.end())
      choices.push_back({name.str(), {value}});
    else if (!is_contained(known->second, value))
      known->second.push_back(value);
  }
  size_t combinations = 1;
  for (const auto &[symbol, values] : choices) {
    combinations *= values.size();
    if (combinations > kMaxCombinations)
      return createStringError(formatv("option 'specialize-for' asks for over "
                                       "{0} combinations of sizes",
                                       kMaxCombinations));
  }
  return choices;
}

Error checkValues(const CompileOptions &options) {
  if (auto bounds = stablehlo::parseBounds(options.bounds); !bounds)
    return bounds.takeError();
  if (auto choices = parseSizeChoices(options.specializeFor); !choices)
    return choices.takeError();
  for (const auto *option : {&options.memoryLimit, &options.tensorrtWorkspace})
    if (auto bytes = parseBytes(*option); !bytes)
      return bytes.takeError();
  return Error::success();
}

std::string toString(const PassOptions &options) {
  std::string braced;
  raw_string_ostream os(braced);
  options.print(os);
  return StringRef(braced).drop_front().drop_back().trim().str();
}

} // namespace plait
