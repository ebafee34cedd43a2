// What the file says of the ranks that run a function.

#pragma once

#include "Executor/Tables.h"

namespace plait::executor {

/// Adds the mesh and the shardings to a function that has its tensors.
void describeMesh(ExportOp entry, format::FunctionT &function);
/// Whether callers need the same ranks for both, and cut their arrays alike.
bool areSpreadAlike(ExportOp a, ExportOp b);
std::vector<std::unique_ptr<format::GroupsT>> describeGroups(ExportOp entry);

} // namespace plait::executor
