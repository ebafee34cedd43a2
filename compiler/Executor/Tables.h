// Turns types and ops into the small tables of the file's header.

#pragma once

#include "Executor/IR/Executor.h"
#include "format/Header_generated.h"

namespace plait::executor {

template <typename Table>
Table &append(std::vector<std::unique_ptr<Table>> &tables) {
  return *tables.emplace_back(std::make_unique<Table>());
}

/// As the runtime spells it, such as "bf16", "u8" or "bool".
std::string nameOf(mlir::Type element);
format::ElementType encode(mlir::Type element);

/// All but its segments.
format::NetworkT describeNetwork(NetworkOp op);
format::KernelT describeKernel(KernelOp op);
/// From an item of the module's `plait.custom_calls`.
format::CustomCallT describeCustomCall(mlir::ArrayAttr call);

} // namespace plait::executor
