#include "Plan/Transforms/Buffers/Reorder.h"

#include "Support/Dataflow.h"

using namespace mlir;

namespace plait::plan {

using Order = SetVector<Operation *>;

/// Each op comes just before the first that needs it.
static Order onDemand(Block &block) {
  Order order;
  auto visit = [&](auto &self, Operation *op) -> void {
    if (!op || op->getBlock() != &block || order.contains(op))
      return;
    for (Value input : inputsOf(op))
      self(self, input.getDefiningOp());
    order.insert(op);
  };
  for (Operation &op : block)
    if (op.use_empty())
      visit(visit, &op);
  return order;
}

/// Of the ops that can run, the next is the one that adds the least.
static Order leastGrowthFirst(Block &block, Peaks &peaks) {
  DenseMap<Operation *, SmallVector<Value>> inputs;
  DenseMap<Value, int> readers;
  SmallVector<Operation *> waiting;
  for (Operation &op : block) {
    waiting.push_back(&op);
    for (Value input : inputsOf(&op))
      if (input.getDefiningOp() && input.getParentBlock() == &block) {
        inputs[&op].push_back(input);
        ++readers[input];
      }
  }
  Operation *exit = waiting.pop_back_val();

  Order order;
  auto growth = [&](Operation *op) {
    int64_t bytes = 0;
    for (Value input : inputs[op]) {
      if (!order.contains(input.getDefiningOp()))
        return INT64_MAX;
      bytes -= readers[input] == 1 ? peaks.newBytesOf(input) : 0;
    }
    for (Value result : op->getResults())
      bytes += peaks.newBytesOf(result);
    return bytes;
  };
  while (!waiting.empty()) {
    auto *next = std::ranges::min_element(waiting, {}, growth);
    order.insert(*next);
    for (Value input : inputs[*next])
      --readers[input];
    waiting.erase(next);
  }
  order.insert(exit);
  return order;
}

void reorderForMemory(Block &block, Peaks &peaks) {
  auto adopt = [&](const Order &order) {
    for (Operation *op : order)
      op->moveBefore(&block, block.end());
    return peaks.of(block).bytes;
  };
  std::array orders = {Order(llvm::from_range, llvm::make_pointer_range(block)),
                       onDemand(block), leastGrowthFirst(block, peaks)};
  auto heights = llvm::map_to_vector(orders, adopt);
  adopt(orders[llvm::min_element(heights) - heights.begin()]);
}

} // namespace plait::plan
