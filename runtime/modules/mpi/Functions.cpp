#include "modules/mpi/Functions.h"

#include "Error.h"
#include "modules/mpi/Transfers.h"

#include <cstring>

namespace plait::runtime::mpi {
namespace {

Transfers &transfersOf(format::CallContext *context) {
  Transfers *transfers = static_cast<ModuleContext *>(context)->transfers;
  if (!transfers)
    fail(PLAIT_EXECUTION_FAILED, "a function without a mesh has called MPI");
  return *transfers;
}

int32_t giveRank(format::CallContext *context, void *const *buffers,
                 const int64_t *, const int64_t *) {
  return statusOf(context, [&] {
    std::memcpy(buffers[0], &transfersOf(context).rank, sizeof(int32_t));
  });
}

template <bool starts, bool finishes>
int32_t transfer(format::CallContext *context, void *const *buffers,
                 const int64_t *shapes, const int64_t *options) {
  using Kind = format::Transfer::Kind;
  format::Transfer what = {};
  std::memcpy(static_cast<void *>(&what), options, sizeof(what));
  // The scalars that order the call have buffers, but no dimensions.
  int64_t operands = starts ? what.inputs + what.hasPeers() : 0;
  int64_t results = !finishes || what.kind == Kind::Send ? 0
                    : what.kind == Kind::Receive         ? 1
                                                         : what.inputs;
  Transfers::Tensors inputs = {buffers, shapes, what.inputs},
                     outputs = {buffers + operands + 1, shapes + operands,
                                results};
  *static_cast<bool *>(outputs.buffers[results]) = false;
  return statusOf(context, [&] {
    if (starts && finishes)
      transfersOf(context).run(what, inputs, outputs, *context);
    else if (starts)
      transfersOf(context).start(what, inputs);
    else
      transfersOf(context).finish(what, outputs, *context);
  });
}

format::ModuleFunction findFunction(std::string_view name) {
  constexpr std::pair<std::string_view, format::ModuleFunction> kFunctions[] = {
      {format::kRank, giveRank},
      {format::kRunTransfer, transfer<true, true>},
      {format::kStartTransfer, transfer<true, false>},
      {format::kFinishTransfer, transfer<false, true>}};
  for (auto [import, function] : kFunctions)
    if (import.substr(kModule.name.size() + 1) == name)
      return function;
  return nullptr;
}

} // namespace

constinit const Module kModule = {"mpi", [] { constants(); }, findFunction};

} // namespace plait::runtime::mpi
