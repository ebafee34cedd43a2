#include "Driver/Units.h"

#include "Driver/ChooseTargets.h"
#include "Executor/IR/Executor.h"
#include "Executor/Native/Processor.h"
#include "StableHLO/IR/UnusedOptions.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;

namespace plait {

using stablehlo::kUnusedOptions;

/// The pipeline reports a name that is unknown.
static std::pair<int, size_t> meritOf(StringRef cpu) {
  auto processor = llvm::expectedToOptional(executor::Processor::named(cpu));
  if (!processor)
    return {INT_MAX, 0};
  return {processor->level, processor->extensions.size()};
}

Units::Units(const CompileOptions &options, size_t programCount)
    : options(options),
      choices(llvm::cantFail(parseSizeChoices(options.specializeFor))) {
  StringRef(options.entry).split(entries, ',');
  hasSeveralFunctions = programCount * entries.size() > 1;
  std::vector<std::string> cpus;
  for (const std::string &cpu : options.cpus)
    if (!llvm::is_contained(cpus, cpu))
      cpus.push_back(cpu);
  std::ranges::sort(cpus, std::greater(), meritOf);
  cpus.resize(std::max<size_t>(cpus.size(), 1));

  // Every machine has a CPU, so no later target would ever be chosen.
  for (Target target : options.targets)
    if (!llvm::is_contained(targets, target) &&
        !llvm::is_contained(targets, Target::CPU))
      targets.push_back(target);
  for (size_t first : llvm::seq(targets.size()))
    for (const std::string &cpu : cpus)
      variants.push_back({ArrayRef(targets).drop_front(first), cpu});
}

LogicalResult Units::addUnit(ModuleOp program, unsigned variant,
                             const CompileOptions &chosen, Compile compile) {
  bool isOnlyUnit =
      entries.size() == 1 && variants.size() == 1 && choices.empty();
  ModuleOp module =
      isOnlyUnit ? program : *modules.emplace_back(program.clone());
  if (hasSeveralFunctions)
    module->setAttr(kUnusedOptions, DictionaryAttr::get(module.getContext()));
  if (!units.empty())
    for (auto segment : units.back().module.getOps<executor::SegmentOp>())
      module->setAttr(segment.getOnDevice() ? executor::kDeviceData
                                            : executor::kData,
                      segment.getContents());
  auto function = static_cast<unsigned>(functionNames.size() - 1);
  units.push_back({module, function, variant});
  return compile(module, chosen);
}

FailureOr<std::vector<Units::Fixed>>
Units::listFixedSizes(ModuleOp general) const {
  SmallVector<SymbolAttr> symbols = symbolsOf(general);
  llvm::erase_if(symbols, std::mem_fn(&SymbolAttr::isLocal));
  std::vector<Fixed> all(1);
  for (const auto &[name, values] : choices) {
    auto *symbol = std::ranges::find(symbols, name, &SymbolAttr::getName);
    if (symbol == symbols.end()) {
      auto names = llvm::map_range(symbols, std::mem_fn(&SymbolAttr::getName));
      if (failed(stablehlo::noteUnusedOption(
              general, "specialize-for " + name,
              "there is no size '" + name + "' to specialize for; " +
                  (symbols.empty()
                       ? "all the program's sizes are fixed"
                       : "the program has " + llvm::join(names, ", ")))))
        return failure();
      continue;
    }
    for (const Fixed &earlier : std::exchange(all, {}))
      for (int64_t value : values) {
        if (value < symbol->getMin() || value > symbol->getMax())
          return emitError(general.getLoc())
                 << "cannot specialize for " << name << " = " << value
                 << ", which is outside " << symbol->getMin() << ".."
                 << symbol->getMax();
        all.emplace_back(earlier).emplace_back(symbol - symbols.begin(), value);
      }
  }

  // No call could reach these.
  llvm::erase_if(all, [&](const Fixed &fixed) {
    Ranges ranges = rangesOf(general);
    for (auto [number, value] : fixed)
      ranges.addSymbol(symbols[number].getName(), {value, value}, value);
    return fixed.empty() ||
           llvm::any_of(constraintsOf(general), [&](ConstraintAttr constraint) {
             const Size &margin = constraint.getNonNegative();
             return !ranges.isLocal(margin) && ranges.rangeOf(margin).max < 0;
           });
  });
  return all;
}

/// Those such as `peek:cache=none` are for one function, and come first.
std::vector<std::string> Units::stateFor(StringRef function) const {
  std::vector<std::string> state;
  for (StringRef option : options.state)
    if (!option.contains(':'))
      state.emplace_back(option);
    else if (auto [owner, rest] = option.split(':'); owner.trim() == function)
      state.emplace(state.begin(), rest);
  return state;
}

/// Adds the general unit, and then one for each choice of fixed sizes.
LogicalResult Units::addVariant(ModuleOp program, unsigned variant,
                                CompileOptions &chosen, Compile compile) {
  const Variant &machine = variants[variant];
  chosen.targets = machine.targets;
  if (!machine.cpu.empty())
    chosen.cpus = ArrayRef(machine.cpu);
  // Only the CPU's kernels can be generated again at run time.
  if (machine.targets.front() != Target::CPU)
    chosen.specialize = false;
  chosen.specializeFor.clear();
  if (failed(addUnit(program, variant, chosen, compile)))
    return failure();

  ModuleOp general = units.back().module;
  FailureOr<std::vector<Fixed>> all = listFixedSizes(general);
  if (failed(all))
    return failure();
  chosen.specialize = false;
  for (const Fixed &fixed : *all) {
    chosen.specializeFor.clear();
    for (auto [number, value] : fixed)
      chosen.specializeFor.push_back(llvm::formatv(
          "{0}={1}", symbolsOf(general)[number].getName(), value));
    if (failed(addUnit(program, variant, chosen, compile)))
      return failure();
    units.back().fixed = fixed;
  }
  return success();
}

LogicalResult Units::addFunction(ModuleOp program, StringRef entry,
                                 StringRef name, Compile compile) {
  functionNames.emplace_back(name.empty() ? entry : name);
  Input input = inputOf(program);
  for (unsigned variant : llvm::seq<unsigned>(variants.size())) {
    CompileOptions chosen;
    chosen.copyOptionValuesFrom(options);
    chosen.entry = entry.str();
    chosen.input = input;
    chosen.state = stateFor(functionNames.back());
    if (failed(addVariant(program, variant, chosen, compile)))
      return failure();
  }
  return success();
}

LogicalResult Units::add(OwningOpRef<ModuleOp> owned, StringRef name,
                         Compile compile) {
  ModuleOp program = *modules.emplace_back(std::move(owned));
  size_t first = units.size();
  for (StringRef entry : entries)
    if (failed(addFunction(program, entry.trim(), name, compile)))
      return failure();
  if (!name.empty())
    for (executor::Unit &unit : llvm::drop_begin(units, first))
      for (auto entry : unit.module.getOps<executor::ExportOp>())
        entry.setName(name);
  return success();
}

LogicalResult Units::checkOptions() const {
  auto unusedIn = [](const executor::Unit &unit) {
    return unit.module->getAttrOfType<DictionaryAttr>(kUnusedOptions);
  };
  for (StringRef option : options.state)
    if (StringRef owner = option.split(':').first.trim();
        option.contains(':') && !llvm::is_contained(functionNames, owner))
      return emitError(units.front().module->getLoc())
             << "the state '" << option << "' is for the function " << owner
             << ", but no program or entry was given that name";
  if (!hasSeveralFunctions)
    return success();
  for (NamedAttribute option : unusedIn(units.front()))
    if (llvm::all_of(units, [&](const executor::Unit &unit) {
          return !unit.fixed.empty() ||
                 unusedIn(unit).contains(option.getName());
        }))
      return emitError(units.front().module->getLoc(),
                       cast<StringAttr>(option.getValue()).getValue());
  return success();
}

} // namespace plait
