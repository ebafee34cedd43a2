#include "Executor/Transforms/Export.h"

#include "Executor/IR/Executor.h"
#include "Plan/IR/Plan.h"
#include "StableHLO/IR/EntryAttributes.h"
#include "StableHLO/IR/Processes.h"

using namespace mlir;

namespace plait::executor {

static StringRef textOf(Attribute name) {
  auto text = dyn_cast_or_null<StringAttr>(name);
  return text ? text.getValue() : "";
}

static bool onlyLaunches(Operation &op) {
  if (isa<plan::CallOp, plan::CopyOp>(op))
    return op.getNumResults() > 0 &&
           plan::spaceOf(op.getResult(0)) == plan::Space::Device;
  return isa<func::ReturnOp>(op);
}

static void describeDevice(func::FuncOp entry, ExportOp op) {
  SmallVector<int64_t> buffers, uploaded;
  for (auto [number, argument] : llvm::enumerate(entry.getArguments())) {
    if (entry.getArgAttr(number, plan::kOnDevice))
      buffers.push_back(static_cast<int64_t>(number));
    else if (llvm::any_of(argument.getUsers(), llvm::IsaPred<plan::TransferOp>))
      uploaded.push_back(static_cast<int64_t>(number));
  }
  for (unsigned result : llvm::seq(entry.getNumResults()))
    if (entry.getResultAttr(result, plan::kOnDevice))
      buffers.push_back(entry.getNumArguments() + result);
  if (!buffers.empty())
    op.setOnDevice(buffers);
  if (!uploaded.empty())
    op.setUploaded(uploaded);
  op.setPinnedScratchAttr(entry->getAttrOfType<SizeAttr>(plan::kPinnedScratch));
  op.setDeviceScratchAttr(entry->getAttrOfType<SizeAttr>(plan::kDeviceScratch));
  op.setLaunches(!buffers.empty() && llvm::all_of(entry.front(), onlyLaunches));
}

static void describeRanks(func::FuncOp entry, ExportOp op) {
  auto distribution =
      entry->getAttrOfType<DictionaryAttr>(stablehlo::kDistribution);
  if (!distribution)
    return;
  Builder builder(op);
  SmallVector<Attribute> shardings;
  for (unsigned number : llvm::seq(op.getSignature().getNumInputs()))
    shardings.push_back(entry.getArgAttr(number, stablehlo::kSharding));
  for (unsigned number : llvm::seq(op.getSignature().getNumResults()))
    shardings.push_back(entry.getResultAttr(number, stablehlo::kSharding));
  llvm::replace(shardings, Attribute(), Attribute(builder.getUnitAttr()));
  op.setDistributionAttr(distribution);
  op.setShardingsAttr(builder.getArrayAttr(shardings));
}

void writeExport(func::FuncOp entry, StringRef native, OpBuilder &builder) {
  SmallVector<StringRef> names, resultNames, targets;
  SmallVector<int64_t> donated;
  for (auto [number, type] : llvm::enumerate(entry.getArgumentTypes())) {
    if (auto state =
            entry.getArgAttrOfType<StringAttr>(number, stablehlo::kState)) {
      StateOp::create(
          builder, entry.getLoc(), state, TypeAttr::get(type),
          entry.getArgAttrOfType<ElementsAttr>(number, stablehlo::kFirstValue));
      continue;
    }
    names.push_back(textOf(entry.getArgAttr(number, stablehlo::kName)));
    if (entry.getArgAttr(number, "tf.aliasing_output") ||
        entry.getArgAttr(number, "jax.buffer_donor"))
      donated.push_back(static_cast<int64_t>(number));
  }

  SmallVector<Attribute> actualSizes;
  bool decidesSizes = false;
  for (auto [number, type] : llvm::enumerate(entry.getResultTypes())) {
    if (entry.getResultAttr(number, plan::kOverwrites))
      continue;
    resultNames.push_back(
        textOf(entry.getResultAttr(number, stablehlo::kName)));
    Attribute actual = entry.getResultAttr(number, stablehlo::kActualSizes);
    decidesSizes |= actual != nullptr;
    actualSizes.push_back(actual ? actual
                                 : builder.getAttr<SizesAttr>(shapeOf(type)));
  }
  for (auto backend : entry->getBlock()->getOps<ModuleOp>())
    targets.push_back(backend.getName().value_or(""));

  ExportOp::Properties fields;
  fields.name = entry.getSymNameAttr();
  fields.function = builder.getStringAttr(native);
  fields.signature = TypeAttr::get(builder.getFunctionType(
      entry.getArgumentTypes().take_front(names.size()),
      entry.getResultTypes().take_front(resultNames.size())));
  fields.argument_names = builder.getStrArrayAttr(names);
  fields.result_names = builder.getStrArrayAttr(resultNames);
  fields.donated = builder.getDenseI64ArrayAttr(donated);
  fields.scratch = entry->getAttrOfType<SizeAttr>(plan::kScratch);
  fields.targets = builder.getStrArrayAttr(targets);
  fields.tree = entry->getAttrOfType<StringAttr>(stablehlo::kTree);
  if (decidesSizes)
    fields.actual_sizes = builder.getArrayAttr(actualSizes);
  auto op = ExportOp::create(builder, entry.getLoc(), TypeRange(), ValueRange(),
                             fields);
  describeDevice(entry, op);
  describeRanks(entry, op);
  if (Attribute ir = entry->getAttr(kCarriedIR))
    op->setAttr(kCarriedIR, ir);
}

} // namespace plait::executor
