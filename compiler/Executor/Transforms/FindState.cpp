// A state's next value is a run of results with the types of its arguments.

#include "Executor/Transforms/BindArguments.h"

#include "StableHLO/IR/UnusedOptions.h"
#include "format/Names.h"
#include "llvm/ADT/StringSet.h"

using namespace mlir;

namespace plait::executor {
namespace {

using Numbers = SmallVector<unsigned>;

/// The arguments that one option names.
struct Group {
  StringRef name;
  Numbers arguments;
  /// What follows the `=`, if anything.
  StringRef stated;
};

class StateFinder {
public:
  StateFinder(func::FuncOp entry, const ArgumentNames &names)
      : entry(entry), names(names) {}

  FailureOr<State> run(ArrayRef<std::string> options);

private:
  Numbers findRuns(const Numbers &group);
  void pair(const Numbers &group, unsigned firstResult);
  LogicalResult noteNoUpdate(StringRef name) const;
  LogicalResult addGroup(StringRef option);
  LogicalResult checkArguments();
  LogicalResult findNextValue(const Group &group);
  LogicalResult findNextValues();

  func::FuncOp entry;
  const ArgumentNames &names;
  SmallVector<Group> groups;
  State state;
};

/// Where the results have the types of the group's arguments, one after
/// another.
Numbers StateFinder::findRuns(const Numbers &group) {
  return llvm::filter_to_vector(
      llvm::seq(entry.getNumResults()), [&](unsigned next) {
        return llvm::all_of(group, [&](unsigned argument) {
          unsigned result = next++;
          return result < entry.getNumResults() &&
                 !state.replaced.contains(result) &&
                 entry.getResultTypes()[result] ==
                     entry.getArgumentTypes()[argument];
        });
      });
}

void StateFinder::pair(const Numbers &group, unsigned firstResult) {
  for (unsigned argument : group)
    state.replaced[firstResult++] = argument;
}

/// Some function of the file must update it, or the user must say none does.
LogicalResult StateFinder::noteNoUpdate(StringRef name) const {
  return stablehlo::noteUnusedOption(
      entry->getParentOfType<ModuleOp>(), "update " + name,
      "nothing updates the state " + name +
          ": no results in a row have its types; if it is only read, say " +
          name + "=none");
}

LogicalResult StateFinder::addGroup(StringRef option) {
  auto [name, stated] = option.split('=');
  name = name.trim();
  Numbers group = llvm::filter_to_vector(
      llvm::seq(entry.getNumArguments()), [&](unsigned number) {
        return format::isWithin(names.pathOf(number), format::dottedPath(name));
      });
  if (group.empty()) {
    if (failed(stablehlo::noteUnusedOption(
            entry->getParentOfType<ModuleOp>(), "state " + name,
            "the state '" + name + "' is no argument; they are " +
                names.list())))
      return failure();
    return stated.empty() ? noteNoUpdate(name) : success();
  }
  // The first option that names an argument holds.
  llvm::erase_if(group,
                 [&](unsigned x) { return state.arguments.contains(x); });
  state.arguments.insert_range(group);
  if (!group.empty())
    groups.push_back({name, group, stated.trim()});
  return success();
}

LogicalResult StateFinder::checkArguments() {
  llvm::StringSet<> paths;
  for (unsigned number : state.arguments)
    if (!paths.insert(names.pathOf(number)).second)
      return emitError(entry.getLoc())
             << "two arrays of state are both named " << names.pathOf(number);
  for (unsigned number : state.arguments)
    if (auto type = cast<ShapedType>(entry.getArgumentTypes()[number]);
        !type.hasStaticShape())
      return emitError(entry.getLoc())
             << "the state " << names.pathOf(number) << " has the type " << type
             << ", but state must have fixed sizes";
  return success();
}

LogicalResult StateFinder::findNextValue(const Group &group) {
  const auto &[name, arguments, stated] = group;
  if (stated == "none")
    return success();
  Numbers runs = findRuns(arguments);
  unsigned first = 0;
  if (stated.empty()) {
    if (runs.empty())
      return noteNoUpdate(name);
    if (runs.size() > 1)
      return emitError(entry.getLoc())
             << "the next value of the state " << name
             << " could start at any of the results " << runs
             << "; say which, as in " << name << "=" << runs.front();
    first = runs.front();
  } else if (stated.getAsInteger(10, first) ||
             !llvm::is_contained(runs, first)) {
    return emitError(entry.getLoc())
           << "the results from number " << stated
           << " on cannot be the next value of the state " << name
           << ", whose types differ, or whose place is taken";
  }
  pair(arguments, first);
  return success();
}

LogicalResult StateFinder::findNextValues() {
  // Parameters and an optimizer's moments look alike, but come in this order.
  Numbers all(state.arguments.getArrayRef());
  llvm::sort(all);
  auto isStated = [](const Group &group) { return !group.stated.empty(); };
  if (Numbers runs = findRuns(all);
      runs.size() == 1 && llvm::none_of(groups, isStated)) {
    pair(all, runs.front());
    return success();
  }
  // What the user has stated goes first, and leaves fewer choices for the rest.
  for (bool stated : {true, false})
    for (const Group &group : groups)
      if (isStated(group) == stated && failed(findNextValue(group)))
        return failure();
  return success();
}

FailureOr<State> StateFinder::run(ArrayRef<std::string> options) {
  for (StringRef option : options)
    if (failed(addGroup(option)))
      return failure();
  if (failed(checkArguments()) || failed(findNextValues()))
    return failure();
  return std::move(state);
}

} // namespace

FailureOr<State> findState(func::FuncOp entry, const ArgumentNames &names,
                           ArrayRef<std::string> options) {
  return StateFinder(entry, names).run(options);
}

} // namespace plait::executor
