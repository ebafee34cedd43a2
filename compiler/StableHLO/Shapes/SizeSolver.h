// Finds the symbols of a function, and their ranges, from what its ops require.
// Knows no op.

#pragma once

#include "Sizes/SizesDialect.h"
#include "StableHLO/Shapes/Bounds.h"

namespace plait::stablehlo {

/// Something that must hold of the sizes.
struct Requirement {
  enum class Kind : uint8_t {
    NonNegative,
    Zero,
    /// Zero, unless other requirements make this one needless.
    ProbablyZero
  };
  Kind kind;
  Size size;
  /// For when it does not hold. `{0}` stands for the first of `values`.
  std::string message;
  Shape values;

  /// The sizes that are all non-negative exactly when this holds.
  Shape asInequalities() const;
};

/// Starts with one unnamed symbol for each dynamic dimension of an argument.
/// Every step rewrites the arguments' shapes, or narrows a range; the runtime
/// enforces both, so what a step assumes is true of every accepted call.
class SizeSolver {
public:
  /// The dimension's first symbol, such as `arg0.1`.
  Size addDimension(unsigned argument, unsigned dimension);
  /// A symbol for an element of an integer argument.
  void addElement(llvm::StringRef name, unsigned argument, unsigned element,
                  Interval range);
  /// The local symbol of this name, which starts with `range` if it is new.
  Size addLocal(llvm::StringRef name, Interval range);
  void addAlias(llvm::StringRef alias, llvm::StringRef name);
  bool knows(llvm::StringRef name) const { return definitions.contains(name); }
  /// `size`, which may use any symbol that ever existed, in those that remain.
  Size resolve(const Size &size) const;
  const Ranges &getRanges() const { return ranges; }

  /// Makes each name a symbol in place of the dimension that its value, such as
  /// `floordiv(arg0.0 - 1, 2)`, is computed from. Returns whether any was made.
  bool adoptNames(llvm::ArrayRef<std::pair<std::string, Size>> names);
  /// Whether the name stands for an integer's value, rather than a dimension.
  bool isValue(llvm::StringRef name) const;
  /// What is bounded: nothing, if the bound has an unknown name.
  std::optional<Size> sizeOf(const Bound &bound) const;
  /// What the bound requires: nothing, if it has an unknown name.
  llvm::SmallVector<Requirement, 2> requirementsOf(const Bound &bound) const;
  /// For messages. The list is shortest once the symbols are unified.
  std::vector<std::string> getNames() const;
  /// Unifies symbols and narrows ranges. Returns whether anything changed.
  bool learn(llvm::ArrayRef<Requirement> requirements);

  /// Each offset and limit uses only the symbols before it. A later bound's
  /// typical value overrides an earlier one's.
  llvm::SmallVector<SymbolAttr> getSymbols(mlir::MLIRContext *context,
                                           llvm::ArrayRef<Bound> bounds) const;
  /// That each local symbol is within its limit. The ranges take it as given.
  std::vector<Requirement> getLimits() const;

private:
  struct Symbol {
    std::string name;
    /// The first symbol of the dimension that this one is read from.
    std::string source;
    unsigned argument, dimension;
    Interval range = {0, Interval::kInfinity};
    Origin origin = Origin::Dimension;
    std::optional<Size> limit = std::nullopt;

    bool isNamed() const { return name != source; }
  };

  bool adoptName(llvm::StringRef name, const Size &value);
  bool learn(const Requirement &requirement);
  bool unify(const Size &zero);
  bool narrow(const Size &nonNegative);
  bool learnLimit(const Size &nonNegative);
  void eliminate(std::string name, const Size &replacement);
  void publishRange(const Symbol &symbol);
  llvm::StringMap<int64_t> chooseTypicals(llvm::ArrayRef<Bound> bounds) const;
  Symbol *find(llvm::StringRef name);

  /// The symbols that remain: elements, named dimensions in the order of their
  /// solution, the other dimensions, and local symbols.
  std::vector<Symbol> symbols;
  llvm::StringMap<Size> definitions;
  std::vector<std::string> adoptedNames;
  Ranges ranges;
};

} // namespace plait::stablehlo
