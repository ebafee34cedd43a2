#include "Plan/Transforms/Buffers/Peaks.h"

#include "Support/Dataflow.h"

using namespace mlir;

namespace plait::plan {

int64_t Peaks::newBytesOf(Value value) {
  if (!isa<TensorType>(value.getType()) || aliases.predecessorOf(value) ||
      aliases.effectsOf(value.getDefiningOp()).kind ==
          BufferEffects::Kind::Constant ||
      spaceOf(value) != space)
    return 0;
  auto [known, isNew] = bytes.try_emplace(value.getType());
  if (isNew)
    known->second = valueOf(bytesOf(value.getType()));
  return known->second;
}

Peak Peaks::inside(Operation *op, Observer observer) {
  Peak highest;
  if (auto call = dyn_cast<CallOp>(op)) {
    func::FuncOp callee = calleeOf(call);
    if (!callee.getOps<CallOp>().empty())
      return of(callee.front(), observer);
    if (auto scratch = callee->getAttrOfType<SizeAttr>(kScratch);
        scratch && call.getSpace() == space)
      highest.bytes = valueOf(scratch.getValue());
    if (observer)
      observer(call, highest.bytes);
  }
  for (Region &region : op->getRegions())
    if (Peak peak = of(region.front(), observer); peak.bytes > highest.bytes)
      highest = std::move(peak);
  return highest;
}

Peak Peaks::of(Block &block, Observer observer) {
  DenseMap<Value, Value> origins;
  DenseMap<Value, Operation *> lastUsers;
  for (Operation &op : block) {
    for (Value input : inputsOf(&op))
      if (Value origin = origins.lookup(input))
        lastUsers[origin] = &op;
    for (Value result : op.getResults()) {
      Value earlier = aliases.predecessorOf(result);
      Value origin = earlier ? origins.lookup(earlier) : result;
      origins[result] = origin;
      lastUsers.try_emplace(result, &op);
    }
  }

  Peak highest;
  SetVector<Value> live;
  int64_t total = 0;
  auto addTotal = [&](CallOp call, int64_t bytes) {
    observer(call, total + bytes);
  };
  for (Operation &op : block.without_terminator()) {
    for (Value result : op.getResults())
      if (newBytesOf(result) > 0 &&
          lastUsers[result] != block.getTerminator()) {
        live.insert(result);
        total += newBytesOf(result);
      }
    if (Peak peak = inside(&op, observer ? Observer(addTotal) : nullptr);
        total + peak.bytes > highest.bytes) {
      highest = std::move(peak);
      highest.bytes += total;
      highest.path.push_back(&op);
      highest.live.append(live.begin(), live.end());
    }
    live.remove_if([&](Value value) {
      bool ends = lastUsers[value] == &op;
      total -= ends ? newBytesOf(value) : 0;
      return ends;
    });
  }
  return highest;
}

} // namespace plait::plan
