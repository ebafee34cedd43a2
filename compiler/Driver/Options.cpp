#include "Driver/Options.h"

#include "StableHLO/Shapes/Bounds.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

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

Error TaskOptions::set(StringRef name, StringRef value) {
  // A path may hold any character, commas too.
  if (name == compile.weights.ArgStr) {
    compile.weights.push_back(value.str());
    return Error::success();
  }
  SmallVector<StringRef> names;
  for (const OptionSetter &setter :
       concat<OptionSetter>(compile.setters, debug.setters)) {
    if (setter.name == name)
      return setter.set(value);
    names.push_back(setter.name);
  }
  return createStringError(formatv("unknown option '{0}'; the options are: {1}",
                                   name, join(names, ", ")));
}

Expected<int64_t>
parseBytes(const CompileOptions::Option<std::string> &option) {
  constexpr std::pair<StringLiteral, double> kUnits[] = {
      {"", 1},         {"b", 1},        {"k", 0x1p10},   {"m", 0x1p20},
      {"g", 0x1p30},   {"t", 0x1p40},   {"kib", 0x1p10}, {"mib", 0x1p20},
      {"gib", 0x1p30}, {"tib", 0x1p40}, {"kb", 1e3},     {"mb", 1e6},
      {"gb", 1e9},     {"tb", 1e12}};
  constexpr double kMaxBytes = 0x1p62;
  StringRef text = option;
  if (text.empty())
    return 0;
  StringRef number =
      text.take_while([](char c) { return isDigit(c) || c == '.'; });
  double count = 0;
  if (!number.getAsDouble(count))
    for (auto [unit, bytes] : kUnits)
      if (text.drop_front(number.size()).trim().equals_insensitive(unit))
        return static_cast<int64_t>(std::min(count * bytes, kMaxBytes));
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

} // namespace plait
