// Holds a call's tensors against a function's signature. Generated code checks
// nothing, so all that it assumes is established here.

#pragma once

#include "Sizes.h"
#include "plait/runtime.h"

#include <optional>
#include <span>
#include <string_view>

namespace plait::runtime {

/// Only the constructor and refusals allocate.
class EntryChecks {
public:
  /// `buffers` are as generated code takes them, and null where a call's
  /// arguments and results go.
  EntryChecks(const format::FunctionT &function, std::string_view fileName,
              std::vector<void *> buffers,
              std::span<const std::byte> state = {});

  /// Whether the arguments' fixed sizes and plain symbols suit the function.
  bool mayFit(std::span<const DLTensor> arguments) const;
  /// Checks the arguments' types and shapes, and finds the symbols from them.
  void bindArguments(std::span<const DLTensor> arguments);
  /// Checks and takes the symbols' values themselves.
  void bindSymbols(std::span<const int64_t> symbols);

  // These need the symbols to be bound.

  void describeArguments(std::span<DLTensor> arguments) const;
  void describeResults(std::span<DLTensor> results) const;
  /// Checks the results' types and shapes, and the memory of all tensors.
  /// Returns their addresses, as generated code takes them. They may be on
  /// `gpu`.
  std::span<void *const> bindBuffers(std::span<const DLTensor> arguments,
                                     std::span<const DLTensor> results,
                                     std::optional<int> gpu = std::nullopt);
  /// For each argument and then each result, its place among those.
  std::span<const size_t> placesOfTensors() const { return places; }

  /// Checks and takes a size that the running program has computed.
  void bindComputed(size_t symbol, int64_t value);
  /// After a call, narrows the results' shapes to what it has produced.
  void describeActualResults(std::span<DLTensor> results) const;

  const int64_t *symbols() const { return sizes.symbols(); }
  std::span<const int64_t> entrySymbols() const {
    return {symbols(), entrySymbolCount};
  }
  int64_t valueOf(uint32_t size) const { return sizes[size]; }

private:
  /// Tensors are numbered like buffers: the arguments, and then the results.
  using Slot = size_t;

  struct Extent {
    uintptr_t begin;
    uintptr_t end;
    Slot slot;
  };

  bool isResult(Slot slot) const { return slot >= function.arguments.size(); }
  const format::TensorT &declared(Slot slot) const;
  /// Such as "argument 0 (tokens)".
  std::string nameOf(Slot slot) const;

  void checkArgumentCount(size_t count) const;
  void checkResultCount(size_t count) const;
  void checkTypeAndRank(Slot slot, const DLTensor &tensor) const;
  int64_t solve(const format::SymbolT &symbol, int64_t size) const;
  int64_t read(const format::SymbolT &symbol, const DLTensor &tensor) const;
  void checkShape(Slot slot, const DLTensor &tensor) const;
  /// The first that is broken, in words, of those that are due once `count`
  /// symbols have values.
  std::optional<std::string> findBrokenConstraint(size_t count) const;
  void checkConstraints() const;
  /// Where the elements are.
  void *checkMemory(Slot slot, const DLTensor &tensor,
                    std::optional<int> gpu = std::nullopt) const;
  int64_t checkedBytes(Slot slot, const DLTensor &tensor) const;
  void describe(Slot slot, DLTensor &tensor) const;
  void bindBuffer(Slot slot, const DLTensor &tensor, std::optional<int> gpu);
  void checkOverlaps();

  const format::FunctionT &function;
  std::string_view fileName;
  Sizes sizes;
  size_t entrySymbolCount;
  /// By the number of symbols that they wait for, from the entry's on.
  std::vector<std::vector<const format::ConstraintT *>> constraints;
  std::vector<void *> buffers;
  std::span<const std::byte> state;
  /// Each slot's place among `buffers`.
  std::vector<size_t> places;
  std::vector<Extent> extents;
};

} // namespace plait::runtime
