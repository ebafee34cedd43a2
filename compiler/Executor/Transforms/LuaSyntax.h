// Names, comments and expressions as Lua reads them.

#pragma once

#include "llvm/ADT/StringRef.h"

namespace plait::executor::lua {

/// `table.name`, or `table["name"]` if Lua would not read that as a name.
std::string field(llvm::StringRef table, llvm::StringRef name);
/// One that lasts until the end of its line.
std::string comment(std::string text);

/// An integer, an address or a boolean. Lua's integers wrap as i64 does.
struct Expression {
  std::string terms = "";
  /// Kept apart, so that the offsets of nested arenas add up.
  int64_t constant = 0;
  /// Whether `terms` can be an operand without parentheses.
  bool isAtom = true;

  std::string str() const;
  /// In parentheses, if an operand would need them.
  std::string atom() const;
  Expression operator+(const Expression &other) const;
};

} // namespace plait::executor::lua
