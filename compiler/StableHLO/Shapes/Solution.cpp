#include "StableHLO/Shapes/Solution.h"

#include "StableHLO/IR/UnusedOptions.h"
#include "StableHLO/Shapes/Bindings.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;

namespace plait::stablehlo {

static auto elementsOf(Value tensor) {
  return llvm::seq(cast<ShapedType>(tensor.getType()).getNumElements());
}

/// What the user has said, in the symbols that remain.
std::vector<Requirement> Solution::stated() const {
  std::vector<Requirement> all = arguments.requirements;
  for (const Bound &bound : bounds)
    llvm::append_range(all, solver.requirementsOf(bound));
  for (Requirement &requirement : all) {
    requirement.size = solver.resolve(requirement.size);
    for (Size &value : requirement.values)
      value = solver.resolve(value);
  }
  return all;
}

/// From a new solver, analyzes the function until that learns nothing more.
LogicalResult Solution::converge() {
  auto analyze = [&] {
    analysis =
        std::make_unique<SizeAnalysis>(function, arguments, varying, solver);
  };
  solver = SizeSolver();
  FailureOr<ArgumentSizes> read = ArgumentSizes::read(function, solver);
  if (failed(read))
    return failure();
  arguments = std::move(*read);
  bounds = arguments.bounds;
  llvm::append_range(bounds, given);

  analyze();
  bool changed = solver.adoptNames(analysis->names);
  changed |= solver.adoptNames(arguments.names);
  for (BlockArgument argument :
       llvm::make_filter_range(function.getArguments(), canHoldSizes))
    for (int64_t element : elementsOf(argument))
      if (sizeElements.contains({argument, element}) ||
          hasValueBound(argument, element, bounds, solver)) {
        arguments.addValue(argument, element, solver);
        changed = true;
      }
  while (true) {
    // What the user gave comes first, so that a conflict is blamed on an op.
    changed |= solver.learn(stated());
    changed |= solver.learn(analysis->requirements.getAll());
    if (!std::exchange(changed, false))
      return success();
    analyze();
  }
}

/// Adds the symbols that the analysis has lacked, and returns whether it did.
bool Solution::extend() {
  if (VaryingSizes more = analysis->findDisagreements(); !more.empty()) {
    varying.insert_range(more);
    return true;
  }
  if (analysis->unknown.empty())
    return false;
  // It has a limit of its own, and the branch may be what guards its size.
  bool isGuarded = isa<SetDimensionSizeOp>(analysis->refused) &&
                   analysis->refused->getParentOp() != function;
  size_t before = sizeElements.size();
  if (!isGuarded)
    for (Value tensor : analysis->unknown)
      for (int64_t index : elementsOf(tensor))
        for (Element source : argumentsBehind({tensor, index}, analysis->known))
          sizeElements.insert({source.tensor, source.index});
  return sizeElements.size() > before ||
         bindUnknownElements(*analysis, solver.getRanges());
}

LogicalResult Solution::checkNames() const {
  std::vector<std::string> names = solver.getNames();
  for (const Bound &bound : given)
    for (StringRef name : bound.factors())
      if (!solver.knows(name) &&
          failed(noteUnusedOption(
              function->getParentOfType<ModuleOp>(), "bound " + name,
              "a bound is given for '" + name +
                  "', but the program has no such size; " +
                  (names.empty() ? "all its sizes are fixed"
                                 : "it has " + llvm::join(names, ", ")))))
        return failure();
  return success();
}

LogicalResult Solution::checkBounds() const {
  for (auto [number, bound] : llvm::enumerate(bounds)) {
    std::optional<Size> size = solver.sizeOf(bound);
    if (!size)
      continue;
    if (bound.min < 0 && number >= arguments.bounds.size() &&
        !solver.isValue(bound.name))
      return emitError(function->getLoc())
             << "the bound of " << bound.name << " starts at " << bound.min
             << ", but a dimension cannot be below 0";
    for (const Bound &other : ArrayRef(bounds).take_front(number))
      if ((other.max < bound.min || bound.max < other.min) &&
          solver.sizeOf(other) == size)
        return emitError(function->getLoc())
               << bound.source << " allows " << bound.name << " = " << bound.min
               << ".." << bound.max << ", which contradicts " << other.source
               << ", " << other.name << " = " << other.min << ".." << other.max;
  }
  return success();
}

LogicalResult Solution::solve() {
  // What was learned without a symbol may be untrue with it.
  do {
    if (failed(converge()))
      return failure();
  } while (extend());
  if (failed(checkNames()) || failed(checkBounds()))
    return failure();
  for (const Requirement &requirement : stated())
    analysis->requirements.add(function, requirement);
  return analysis->check();
}

void Solution::declare() const {
  MLIRContext *context = function->getContext();
  std::vector<Requirement> all = solver.getLimits();
  llvm::append_range(all, analysis->requirements.getInequalities());
  SmallVector<ConstraintAttr> constraints;
  for (const Requirement &requirement : all)
    constraints.push_back(ConstraintAttr::get(
        context, requirement.size, requirement.message, requirement.values));
  declareSizes(function->getParentOfType<ModuleOp>(),
               solver.getSymbols(context, bounds), constraints);
}

} // namespace plait::stablehlo
