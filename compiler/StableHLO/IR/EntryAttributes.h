// The attributes by which a public function describes its arguments and
// results.

#pragma once

#include "llvm/ADT/StringRef.h"

namespace plait::stablehlo {

/// The attribute that names an argument or a result of a public function.
inline constexpr llvm::StringLiteral kName = "plait.name";
/// The attribute of such a function that the file keeps as its `tree`.
inline constexpr llvm::StringLiteral kTree = "plait.tree";
/// On an argument or a result: "host" or "device", where the code takes it.
inline constexpr llvm::StringLiteral kSpace = "plait.space";
/// On the module: the names of the targets, unless the options name some.
inline constexpr llvm::StringLiteral kTargets = "plait.targets";
/// On each of its last arguments: it is state, with this name. On a result: it
/// is that state's next value.
inline constexpr llvm::StringLiteral kState = "executor.state";
/// On an argument that is state: its first value, unless that is zero.
inline constexpr llvm::StringLiteral kFirstValue = "executor.first_value";
/// On a result whose sizes the program decides: those sizes. The result's type
/// has their limits, and the actual elements lie densely at its start.
inline constexpr llvm::StringLiteral kActualSizes = "plait.actual_sizes";

} // namespace plait::stablehlo
