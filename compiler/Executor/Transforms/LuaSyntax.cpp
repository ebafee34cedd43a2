#include "Executor/Transforms/LuaSyntax.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace plait::executor::lua {

static std::string quote(StringRef text) {
  std::string literal = "\"";
  for (unsigned char c : text)
    literal += isPrint(static_cast<char>(c)) && c != '"' && c != '\\'
                   ? std::string(1, static_cast<char>(c))
                   : formatv("\\x{0:x-2}", unsigned{c}).str();
  return literal + '"';
}

std::string field(StringRef table, StringRef name) {
  static constexpr StringLiteral kKeywords[] = {
      "and",      "break",  "do",   "else", "elseif", "end",  "false", "for",
      "function", "goto",   "if",   "in",   "local",  "nil",  "not",   "or",
      "repeat",   "return", "then", "true", "until",  "while"};
  bool isWord = !name.empty() && !isDigit(name[0]) &&
                all_of(name, [](char c) { return isAlnum(c) || c == '_'; }) &&
                !is_contained(kKeywords, name);
  return isWord ? (table + "." + name).str()
                : (table + "[" + quote(name) + "]").str();
}

std::string comment(std::string text) {
  std::ranges::replace_if(
      text, [](unsigned char c) { return c < ' ' || c == 0x7f; }, '?');
  // The space keeps it from opening a long comment.
  return "-- " + text;
}

std::string Expression::str() const {
  // Lua reads the magnitude of the smallest integer as a float.
  std::string number =
      constant == INT64_MIN ? "(1 << 63)" : std::to_string(constant);
  if (terms.empty() || constant == 0)
    return terms.empty() ? number : terms;
  return number[0] == '-' ? terms + " - " + number.substr(1)
                          : terms + " + " + number;
}

std::string Expression::atom() const {
  return terms.empty() || (isAtom && constant == 0) ? str() : "(" + str() + ")";
}

Expression Expression::operator+(const Expression &other) const {
  auto sum = static_cast<int64_t>(static_cast<uint64_t>(constant) +
                                  static_cast<uint64_t>(other.constant));
  if (terms.empty() || other.terms.empty())
    return {terms + other.terms, sum, isAtom && other.isAtom};
  return {terms + " + " + other.terms, sum, false};
}

} // namespace plait::executor::lua
