// MLIR's reader trusts its input. It allocates whatever a count says, follows a
// cycle of attributes for ever, and writes wherever an order of uses points.
// These checks run first. What that reader checks itself is left to it.

#pragma once

#include "StableHLO/Import/BytecodeCursor.h"
#include "llvm/ADT/ArrayRef.h"

#include <optional>

namespace plait::stablehlo {

inline constexpr llvm::StringLiteral kBytecodeMagic = "ML\xefR";

/// The error, unless MLIR's reader can safely be given these bytes.
std::optional<std::string> checkBytecode(llvm::StringRef bytes);

/// Its two larger steps: the attributes and types, and the ops.
void checkBytecodeEntries(BytecodeCursor sizes, BytecodeCursor contents,
                          llvm::ArrayRef<llvm::StringRef> dialects);
void checkBytecodeOps(BytecodeCursor ops, uint64_t version);

} // namespace plait::stablehlo
