// Threads that cooperate are fibers. Each runs until it must meet the others.

#include "StandIn.h"

#include <boost/context/fiber.hpp>
#include <boost/context/pooled_fixedsize_stack.hpp>

#include <algorithm>
#include <span>
#include <vector>

namespace plait::stand_in {
namespace {

namespace context = boost::context;

constexpr unsigned kWarp = 32;

enum class State : uint8_t { Ready, AtShuffle, AtBarrier, Done };

struct Thread {
  /// While it runs, the way back to the scheduler.
  context::fiber other;
  State state = State::Ready;
  int offered = 0, distance = 0, received = 0;
};

unsigned currentBlock = 0, currentThread = 0;
Thread *running = nullptr;

void pause(State state) {
  Thread &self = *running;
  self.state = state;
  self.other = std::move(self.other).resume();
}

/// The state that all of `threads` are in.
State commonState(std::span<const Thread> threads, const char *complaint) {
  require(std::ranges::count(threads, threads[0].state, &Thread::state) ==
              std::ssize(threads),
          complaint);
  return threads[0].state;
}

/// Until the warp is done, or at a barrier.
void runWarp(std::span<Thread> warp, unsigned first) {
  while (true) {
    for (unsigned lane = kWarp; lane-- > 0;) {
      currentThread = first + lane;
      running = &warp[lane];
      context::fiber next = std::move(running->other).resume();
      warp[lane].other = std::move(next);
    }
    if (commonState(
            warp, "only some threads of a warp reach a shuffle or a barrier") !=
        State::AtShuffle)
      return;
    for (unsigned lane = 0; lane < kWarp; ++lane)
      warp[lane].received = warp[lane ^ warp[lane].distance].offered;
  }
}

void runBlock(unsigned count, const Work &body) {
  static auto &stacks = *new context::pooled_fixedsize_stack(size_t{256} << 10);
  // A fiber that has not ended cannot be unwound, so a failure leaks them.
  auto *threads = new std::vector<Thread>(count);
  for (Thread &thread : *threads)
    thread.other = {std::allocator_arg, stacks,
                    [&](context::fiber &&scheduler) {
                      thread.other = std::move(scheduler);
                      body();
                      thread.state = State::Done;
                      return std::move(thread.other);
                    }};
  do
    for (unsigned end = count; end > 0; end -= kWarp)
      runWarp(std::span(*threads).subspan(end - kWarp, kWarp), end - kWarp);
  while (commonState(*threads, "only some warps of a block reach a barrier") !=
         State::Done);
  delete threads;
}

} // namespace

unsigned threadNumber() { return currentThread; }
unsigned blockNumber() { return currentBlock; }
void barrier(int) { pause(State::AtBarrier); }

int shuffle(int, int value, int distance, int) {
  running->offered = value;
  running->distance = distance;
  pause(State::AtShuffle);
  return running->received;
}

void runGrid(const Grid &grid, const Work &thread) {
  for (currentBlock = grid.blocks; currentBlock-- > 0;) {
    if (grid.cooperates)
      runBlock(grid.threads, thread);
    else
      for (currentThread = grid.threads; currentThread-- > 0;)
        thread();
  }
}

} // namespace plait::stand_in
