// Checks the ops. StableHLO has no branches between blocks, so each region has
// at most one, and each value is defined before it is used.

#include "StableHLO/IR/Limits.h"
#include "StableHLO/Import/BytecodeCheck.h"
#include "mlir/Bytecode/Encoding.h"

#include <numeric>

using namespace llvm;
using namespace mlir::bytecode;

namespace plait::stablehlo {
namespace {

/// A value, and the order in which its writer kept its uses.
struct Slot {
  bool isDefined = false;
  uint64_t uses = 0;
  std::vector<uint64_t> order;
  /// Then `order` has only the uses that move: each, and where to.
  bool hasPairs = false;

  bool ordersItsUses() const {
    if (order.empty())
      return true;
    std::vector<uint64_t> all(uses);
    std::iota(all.begin(), all.end(), 0);
    std::vector<uint64_t> moved = hasPairs ? all : order;
    for (size_t at = 0; hasPairs && at < order.size(); at += 2) {
      if (at + 1 == order.size() || order[at] >= uses)
        return false;
      moved[order[at]] = order[at + 1];
    }
    llvm::sort(moved);
    return moved == all;
  }
};

/// The values of a region, after those of the regions that it can see.
using Scope = std::vector<Slot>;

class BlockChecker {
public:
  BlockChecker(BytecodeCursor &in, Scope &scope, uint64_t version,
               uint64_t depth)
      : in(in), scope(scope), version(version), depth(depth),
        first(scope.size()), next(first) {}

  void check(uint64_t valueCount) {
    scope.resize(first + valueCount);
    auto [opCount, hasArguments] = in.flagged();
    if (hasArguments)
      checkArguments();
    for (opCount = in.plausible(opCount); in && opCount != 0; --opCount)
      checkOp();
    in.require(next == scope.size(), "a region has fewer values than it says");
    in.require(
        all_of(drop_begin(scope, first), std::mem_fn(&Slot::ordersItsUses)),
        "the order of a value's uses is wrong");
    scope.resize(first);
  }

private:
  MutableArrayRef<Slot> define(uint64_t count) {
    if (!in.require(count <= scope.size() - next,
                    "a region has more values than it says"))
      return {};
    auto values = MutableArrayRef(scope).slice(next, count);
    for (Slot &value : values)
      value.isDefined = true;
    next += count;
    return values;
  }

  void readOrders(MutableArrayRef<Slot> values) {
    bool isNumbered = values.size() > 1;
    for (uint64_t count = isNumbered ? in.count() : 1; count != 0; --count) {
      uint64_t number = isNumbered ? in.number() : 0;
      auto [size, hasPairs] = in.flagged();
      if (!in.isIndex(number, values.size(), "value") ||
          !in.require(size != 0 && values[number].order.empty(),
                      "the order of a value's uses is wrong"))
        return;
      values[number].hasPairs = hasPairs;
      for (size = in.plausible(size); size != 0; --size)
        values[number].order.push_back(in.number());
    }
  }

  void checkArguments() {
    MutableArrayRef<Slot> arguments = define(in.count());
    in.require(depth > 0, "the file itself has arguments");
    // A type, and perhaps a location.
    for (size_t left = arguments.size(); left != 0; --left)
      if (in.flagged().second || version < kElideUnknownBlockArgLocation)
        in.number();
    if (version >= kUseListOrdering && in.byte() != 0)
      readOrders(arguments);
  }

  void checkOperands() {
    for (uint64_t count = in.count(); count != 0; --count) {
      uint64_t value = in.number();
      if (!in.isIndex(value, scope.size(), "value") ||
          !in.require(scope[value].isDefined,
                      "a value is used before its definition"))
        return;
      ++scope[value].uses;
    }
  }

  void checkOp() {
    using namespace OpEncodingMask;
    in.number(); // Its name.
    uint8_t has = in.byte();
    in.number(); // Its location.
    for (uint8_t index : {kHasAttrs, kHasProperties})
      if (has & index)
        in.number();
    uint64_t resultCount = has & kHasResults ? in.count() : 0;
    for (uint64_t type = 0; type < resultCount; ++type)
      in.number();
    if (has & kHasOperands)
      checkOperands();
    in.require(!(has & kHasSuccessors), "an op branches to another block");
    MutableArrayRef<Slot> results = define(resultCount);
    if (version >= kUseListOrdering && (has & kHasUseListOrders))
      readOrders(results);
    if (has & kHasInlineRegions)
      checkRegions();
  }

  void checkRegions() {
    auto [count, isIsolated] = in.flagged();
    if (depth >= limits::kRegionDepth)
      in.refuse(limits::explainBodyDepth());
    if (in.plausible(count) == 0)
      return;
    std::optional<BytecodeCursor> section;
    if (isIsolated && version >= kLazyLoading) {
      in.require(in.byte() == Section::kIR, "a region has no section");
      section = in.section();
    }
    BytecodeCursor &from = section ? *section : in;
    Scope own;
    for (; from && count != 0; --count)
      if (uint64_t blocks = from.number();
          from.require(blocks <= 1,
                       "a region has " + Twine(blocks) + " blocks") &&
          blocks == 1)
        BlockChecker(from, isIsolated ? own : scope, version, depth + 1)
            .check(from.count());
  }

  BytecodeCursor &in;
  Scope &scope;
  uint64_t version, depth;
  size_t first, next;
};

} // namespace

void checkBytecodeOps(BytecodeCursor ops, uint64_t version) {
  Scope none;
  BlockChecker(ops, none, version, /*depth=*/0).check(/*valueCount=*/0);
}

} // namespace plait::stablehlo
