// Builds nested loops whose variables are symbols, so that indices are `Size`s
// and simplify by algebra before any code exists.

#pragma once

#include "Kernels/Emit/Number.h"
#include "Kernels/Indexing.h"

namespace plait::kernels {

using Values = llvm::SmallVector<mlir::Value, 2>;

/// A stretch of a loop's iterations.
struct Span {
  Size begin, end;
};

/// Threads of a GPU that run the same code on the same values, until a loop
/// deals its trips out to them.
class Team {
public:
  using Combine = llvm::function_ref<Values(const Values &, const Values &)>;

  virtual ~Team() = default;
  virtual int64_t size() const = 0;
  /// This thread's number among them, as an i64.
  virtual mlir::Value rank() const = 0;
  /// Gives every thread the combination of all their `values`.
  virtual Values combine(Values values, Combine pair) = 0;
};

/// Inside a loop over lanes, an index that uses the lane's symbol is *varying*,
/// and what is computed from it is a vector. All else stays scalar.
class LoopNest {
public:
  using Body = llvm::function_ref<Values(const Size &index, Values carried)>;
  using Action = llvm::function_ref<void(const Size &index)>;

  LoopNest(mlir::ImplicitLocOpBuilder &b, Ranges ranges);

  mlir::ImplicitLocOpBuilder &builder() { return b; }
  const Ranges &ranges() const { return known; }

  /// Gives a symbol that the ranges already know its i64 value.
  void define(llvm::StringRef name, mlir::Value value);
  /// A new symbol for an i64, or a vector of them, with 0 <= value < extent.
  Size bind(mlir::Value value, const Size &extent);
  /// The same for a value that `compute` makes, in the outermost loop that
  /// knows `index`.
  Size bindAt(llvm::ArrayRef<Size> index, const Size &extent,
              llvm::function_ref<mlir::Value()> compute);
  /// The coordinates of `position` in `shape`, each as a symbol of its own.
  Index split(const Size &position, llvm::ArrayRef<Size> shape);
  /// A symbol for a size that is not negative, to keep expressions short.
  Size abbreviate(const Size &size);
  /// How often 1 must be doubled to reach `size`.
  Size ceilLog2(const Size &size);

  /// Runs `body` for each index in `span`, which lies within [0, extent).
  Values loop(const Size &extent, const Span &span, Values carried, Body body);
  Values loop(const Size &extent, Values carried, Body body) {
    return loop(extent, {0, extent}, std::move(carried), body);
  }
  /// Emits `body` once for each index, which is then a constant.
  static Values unroll(int64_t extent, Values carried, Body body);
  /// Runs `body` for `width` indices of [0, extent) at a time, in the vectors
  /// numbered by `span`, or in all. A last, partial vector has a mask. With
  /// `splitsEdges`, the vectors between the first and the last whole one get
  /// code of their own, in which the ranges prove that a stencil stays inside.
  Values loopOverLanes(const Size &extent, int64_t width, Values carried,
                       Body body, std::optional<Span> span = std::nullopt,
                       bool splitsEdges = false);

  /// `loop` and `loopOverLanes`, for code that carries no values.
  void forEach(const Size &extent, const Span &span, Action body);
  void forEach(const Size &extent, Action body) {
    forEach(extent, {0, extent}, body);
  }
  void forEachVector(const Size &extent, int64_t width, Action body,
                     std::optional<Span> span = std::nullopt,
                     bool splitsEdges = false);

  /// Null where threads may differ, or there is only one.
  Team *team() const { return scopes.back().team; }
  void joinTeam(Team *team) { scopes.back().team = team; }
  /// Deals the indices of [0, extent) out to the team, if there is one.
  Values loopOverTeam(const Size &extent, Values carried, Body body);

  /// Runs `body` only where `condition` holds; elsewhere the result is
  /// `otherwise`, which also decides between scalars and vectors. A null
  /// condition always holds. Nothing is hoisted out of `body`.
  Values when(mlir::Value condition, Values otherwise,
              llvm::function_ref<Values()> body);
  /// The same for code that gives no values, where no size is negative.
  void whenNonNegative(llvm::ArrayRef<Size> sizes,
                       llvm::function_ref<void()> body);
  /// Keeps everything from being hoisted out of the current scope.
  void pin() { scopes.back().floor = scopes.size() - 1; }
  /// Whether the present code has left a loop, and so runs even if that does
  /// not.
  bool isHoisted() const { return hasHoisted; }
  /// The condition that no size is negative, or null if that is certain.
  mlir::Value allNonNegative(llvm::ArrayRef<Size> sizes);

  /// What `compute` gives for (key, index): an earlier result if one is in
  /// scope, or else a new one, made in the outermost loop that knows `index`.
  Values memoize(const void *key, llvm::ArrayRef<Size> index,
                 llvm::function_ref<Values()> compute);

  /// An i64, or a vector of them if `size` is varying.
  mlir::Value valueOf(const Size &size);
  Number numberOf(const Size &size) { return {b, valueOf(size)}; }
  /// The same as an i32 if that holds it, since such vectors are cheaper.
  mlir::Value narrowValueOf(const Size &size);
  bool isVarying(llvm::ArrayRef<Size> sizes) const;
  /// If `size` is `base + stride*lane` with both parts uniform, the two.
  std::optional<std::pair<Size, Size>> splitAlongLanes(const Size &size) const;

  int64_t width() const { return scopes.back().lanes.width; }
  Size lane() const { return Size::symbol(scopes.back().lanes.symbol); }
  /// The active lanes, or null if all are.
  mlir::Value mask() const { return scopes.back().lanes.mask; }
  /// How many lanes are active, if those are known to be the first.
  std::optional<int64_t> leadingLanes() const {
    return scopes.back().lanes.leading;
  }
  /// A scalar repeated over the lanes; a vector unchanged.
  mlir::Value splat(mlir::Value value) { return splat(value, width()); }
  mlir::Value splat(mlir::Value value, int64_t lanes);
  /// 0, 1, 2, ... in each lane, as integers of `type`.
  mlir::Value laneNumbers(mlir::Type type, int64_t lanes);

private:
  struct Lanes {
    int64_t width = 1;
    mlir::Value mask = nullptr;
    std::string symbol = "";
    std::optional<int64_t> leading = 1;
  };
  struct Scope {
    /// The loop or branch whose body this is.
    mlir::Operation *op = nullptr;
    Lanes lanes = {};
    /// The depth of the innermost pinned scope.
    size_t floor = 0;
    Team *team = nullptr;
    llvm::DenseMap<const void *, llvm::SmallVector<std::pair<Index, Values>, 1>>
        results{};
  };
  struct Variable {
    mlir::Value value;
    size_t depth = 0;
  };

  Values inScope(mlir::Operation *op, mlir::Block *block,
                 llvm::function_ref<Values()> body);
  Values branch(mlir::Value condition, const Values &otherwise,
                llvm::function_ref<Values()> body);
  Size openLanes(int64_t lanes, const Size &active);
  size_t depthOf(llvm::ArrayRef<Size> sizes) const;
  void hoist(size_t depth, llvm::function_ref<void()> emit);
  Values memoizeAt(size_t depth, const void *key, llvm::ArrayRef<Size> index,
                   llvm::function_ref<Values()> compute);

  mlir::ImplicitLocOpBuilder &b;
  Ranges known;
  llvm::SmallVector<Scope, 8> scopes;
  llvm::StringMap<Variable> variables;
  bool hasHoisted = false;
};

} // namespace plait::kernels
