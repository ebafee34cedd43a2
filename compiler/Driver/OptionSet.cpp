#include "Driver/OptionSet.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace plait {

SmallVector<StringRef> getSpellings(bool) { return {"false", "true"}; }

std::string toString(const mlir::detail::PassOptions &options) {
  std::string braced;
  raw_string_ostream os(braced);
  options.print(os);
  return StringRef(braced).drop_front().drop_back().trim().str();
}

Expected<std::string> parsing::parseText(StringRef name, StringRef text) {
  // These delimit values in the printed form, which has no way to escape them.
  if (size_t at = text.find_first_of("{}\"'"); at != StringRef::npos)
    return createStringError(formatv(
        "option '{0}' cannot be '{1}': the character {2} is not allowed", name,
        text, text[at]));
  return text.trim().str();
}

Expected<size_t> parsing::parseChoice(StringRef name, StringRef text,
                                      ArrayRef<StringRef> spellings) {
  for (auto [index, spelling] : enumerate(spellings))
    if (text.trim().equals_insensitive(spelling))
      return index;
  return createStringError(
      formatv("option '{0}' cannot be '{1}'; the choices are: {2}", name, text,
              join(spellings, ", ")));
}

Error parsing::parseItems(StringRef name, StringRef text,
                          function_ref<Error(StringRef)> add) {
  for (StringRef item : split(text, ',')) {
    if (item.trim().empty())
      return createStringError(
          formatv("option '{0}' has an empty item in '{1}'", name, text));
    if (Error error = add(item))
      return error;
  }
  return Error::success();
}

} // namespace plait
