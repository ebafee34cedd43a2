#include "StableHLO/Import/TextCheck.h"

#include "StableHLO/Import/Extent.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"

using namespace llvm;

namespace plait::stablehlo {
namespace {

class TextChecker {
public:
  explicit TextChecker(StringRef text) : text(text), rest(text) {}

  std::optional<TextProblem> run() {
    while (!rest.empty()) {
      size_t offset = text.size() - rest.size();
      if (std::optional<std::string> problem = readToken())
        return TextProblem{offset, *problem};
    }
    return std::nullopt;
  }

private:
  StringRef takeName() {
    StringRef name = rest.take_while(
        [](char c) { return isAlnum(c) || StringRef("_$.").contains(c); });
    rest = rest.drop_front(name.size());
    return name;
  }

  void skipString() {
    while (!rest.empty() && !rest.consume_front("\"") && rest[0] != '\n')
      rest = rest.substr(rest[0] == '\\' ? 2 : 1);
  }

  /// `sigil` starts the name of an alias, as in `!row = tensor<3xf32>`.
  std::optional<std::string> readAlias(const char *sigil) {
    StringRef name(sigil, 1 + takeName().size());
    if (depth == 0 && rest.ltrim().starts_with("=")) {
      defined = &(aliases[name] = Extent());
      return std::nullopt;
    }
    auto found = aliases.find(name);
    if (found == aliases.end() || !defined)
      return std::nullopt;
    defined->include(Extent(found->second), depth);
    return defined->findExcess();
  }

  /// The parser makes room for every result up to the N of `%name#N`.
  std::optional<std::string> readResultNumber() {
    takeName();
    uint64_t number = 0;
    if (rest.consume_front("#") && !rest.consumeInteger(10, number) &&
        number > limits::kParts)
      return formatv("there is no result {0}; an op has at most {1}", number,
                     limits::kParts);
    return std::nullopt;
  }

  std::optional<std::string> open() {
    ++depth;
    if (defined)
      defined->depth = std::max(defined->depth, depth);
    return Extent{.depth = depth}.findExcess();
  }

  std::optional<std::string> readToken() {
    // Each operator of an affine expression is a level to the parser.
    if (affineDepth && depth > *affineDepth)
      if (auto excess = Extent{.depth = ++affineTokens}.findExcess())
        return excess;
    if (rest.consume_front("->") || rest.consume_front(">=") ||
        rest.consume_front("<="))
      return std::nullopt;
    if (rest.starts_with("//")) {
      rest = rest.substr(rest.find('\n'));
      return std::nullopt;
    }
    const char *first = rest.data();
    if (isAlpha(*first)) {
      StringRef word = takeName();
      if ((word == "affine_map" || word == "affine_set") &&
          rest.ltrim().starts_with('<'))
        std::tie(affineDepth, affineTokens) = std::pair(depth, 0);
      if (depth == 0 && (word == "module" || word == "func.func"))
        defined = nullptr;
      return std::nullopt;
    }

    rest = rest.drop_front();
    switch (*first) {
    case '"':
      if (depth == 0 && rest.starts_with("builtin.module\""))
        defined = nullptr;
      skipString();
      return std::nullopt;
    case '#':
    case '!':
      return readAlias(first);
    case '%':
      defined = nullptr;
      return readResultNumber();
    case '(':
    case '[':
    case '{':
    case '<':
      return open();
    case ')':
    case ']':
    case '}':
    case '>':
      depth -= depth > 0;
      if (affineDepth == depth)
        affineDepth.reset();
      return std::nullopt;
    case ',':
      if (defined)
        ++defined->parts;
      return std::nullopt;
    default:
      return std::nullopt;
    }
  }

  StringRef text, rest;
  uint64_t depth = 0;
  StringMap<Extent> aliases;
  /// The alias whose definition is being read.
  Extent *defined = nullptr;
  std::optional<uint64_t> affineDepth;
  uint64_t affineTokens = 0;
};

} // namespace

std::optional<TextProblem> checkText(StringRef text) {
  return TextChecker(text).run();
}

} // namespace plait::stablehlo
