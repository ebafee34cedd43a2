// The ranges that a user gives for sizes.

#pragma once

#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

#include <optional>
#include <string>

namespace plait::stablehlo {

/// A value that serves as a size has no more, which leaves room to add two.
inline constexpr unsigned kMaxValueBits = 62;

struct Bound {
  std::string name;
  int64_t min;
  std::optional<int64_t> typical;
  int64_t max;
  /// For messages.
  std::string source = "the given bound";

  /// The names in a product such as `batch*length`, or else the one name.
  llvm::SmallVector<llvm::StringRef> factors() const;
};

/// Reads NAME=MIN..MAX or NAME=MIN..TYPICAL..MAX.
llvm::Expected<Bound> parseBound(llvm::StringRef text);
/// Reads several, and refuses a name that comes twice.
llvm::Expected<std::vector<Bound>>
parseBounds(llvm::ArrayRef<std::string> texts);

} // namespace plait::stablehlo
