#include "Driver/Explain.h"

#include "Driver/Pipeline.h"
#include "Kernels/Emit/Generate.h"
#include "Plan/Transforms/Peaks.h"
#include "Sizes/Maximum.h"
#include "StableHLO/IR/SourceLines.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/ScopedPrinter.h"

#include <map>

using namespace mlir;
namespace json = llvm::json;

namespace plait {
namespace {

StringRef describe(plan::CopyReason reason) {
  switch (reason) {
  case plan::CopyReason::ReadOnly:
    return "an update or a loop may not overwrite an argument, a constant or a "
           "value from outside its loop";
  case plan::CopyReason::StillNeeded:
    return "the old value is still needed after its update";
  case plan::CopyReason::HandsOn:
    return "the value cannot be computed where it is to be handed on";
  case plan::CopyReason::Exchanged:
    return "carried values exchange places";
  case plan::CopyReason::Swaps:
    return "after an odd number of trips, the value lies in the second of two "
           "buffers";
  case plan::CopyReason::Localizes:
    return "the loop keeps the value in registers";
  }
  llvm_unreachable("unknown reason");
}

class Explainer {
public:
  json::Object run(ModuleOp module);

private:
  /// What one source line has in one kernel.
  struct Part {
    json::Array fused, stored;
  };
  struct Line {
    json::Array kernels, copies;
  };
  using Place = std::pair<std::string, unsigned>;

  static Place placeOf(Location location);
  /// Returns how many ops its kernels have.
  size_t visit(Operation *op, int loops);
  size_t visitKernel(plan::CallOp call, func::FuncOp kernel, int loops);

  SymbolTableCollection symbols;
  json::Array partitions;
  std::map<Place, Line> lines;
};

Explainer::Place Explainer::placeOf(Location location) {
  FileLineColRange place = stablehlo::findUserLocation(location);
  return place ? Place(json::fixUTF8(place.getFilename()), place.getStartLine())
               : Place();
}

StringRef backendOf(func::FuncOp function) {
  return function->getParentOfType<ModuleOp>().getName().value_or("");
}

size_t Explainer::visitKernel(plan::CallOp call, func::FuncOp kernel,
                              int loops) {
  Operation *exit = kernel.front().getTerminator();
  std::map<Place, Part> parts;
  size_t count = 0;
  for (auto [op, location] :
       llvm::zip(kernel.front().without_terminator(),
                 kernels::locationsIn(kernel, call.getLoc()))) {
    bool isStored = llvm::is_contained(op.getUsers(), exit);
    if (!isStored && isa<stablehlo::ConstantOp, stablehlo::BroadcastInDimOp,
                         stablehlo::ReshapeOp, SizeOp>(op))
      continue;
    ++count;
    Part &part = parts[placeOf(location)];
    std::string name = op.getName().stripDialect().str();
    if (isStored)
      part.stored.push_back(json::Object{
          {"op", name}, {"type", kernels::describeTypes(op.getResultTypes())}});
    else
      part.fused.push_back(name);
  }
  for (auto &[place, part] : parts)
    lines[place].kernels.push_back(
        json::Object{{"name", kernel.getName().str()},
                     {"backend", backendOf(kernel).str()},
                     {"loop_depth", loops},
                     {"fused", std::move(part.fused)},
                     {"stored", std::move(part.stored)}});
  return count;
}

size_t Explainer::visit(Operation *op, int loops) {
  if (auto copy = dyn_cast<plan::CopyOp>(op))
    lines[placeOf(op->getLoc())].copies.push_back(
        json::Object{{"type", kernels::describeTypes(copy.getType())},
                     {"bytes", llvm::to_string(bytesOf(copy.getType()))},
                     {"loop_depth", loops - copy.swaps()},
                     {"reason", describe(copy.getReason())}});

  if (auto call = dyn_cast<plan::CallOp>(op)) {
    auto callee =
        symbols.lookupNearestSymbolFrom<func::FuncOp>(op, call.getCallee());
    size_t count = callee->hasAttr(kernels::kKernel)
                       ? visitKernel(call, callee, loops)
                       : visit(callee, loops);
    if (!call.getCallee().getNestedReferences().empty())
      partitions.push_back(json::Object{{"name", callee.getName().str()},
                                        {"backend", backendOf(callee).str()},
                                        {"loop_depth", loops},
                                        {"ops", count},
                                        {"refusals", json::Array()}});
    return count;
  }
  size_t count = 0;
  for (Region &region : op->getRegions())
    for (Operation &inner : region.front())
      count += visit(&inner, loops + isa<scf::WhileOp>(op));
  return count;
}

json::Object Explainer::run(ModuleOp module) {
  func::FuncOp entry = *module.getOps<func::FuncOp>().begin();
  visit(entry, 0);
  json::Array all;
  for (auto &[place, line] : lines)
    all.push_back(json::Object{{"file", place.first},
                               {"line", place.second},
                               {"kernels", std::move(line.kernels)},
                               {"copies", std::move(line.copies)}});
  Size scratch = entry->getAttrOfType<SizeAttr>(plan::kScratch).getValue();
  Maximum most = maximumOf(scratch, module);
  json::Value peak = nullptr;
  if (most.value != Interval::kInfinity)
    peak =
        json::Object{{"scratch_bytes", most.value},
                     {"live_bytes",
                      plan::Peaks(module, most.point).of(entry.front()).bytes}};
  return json::Object{{"partitions", std::move(partitions)},
                      {"lines", std::move(all)},
                      {"scratch_bytes", llvm::to_string(scratch)},
                      {"peak", std::move(peak)}};
}

LogicalResult buildPlanning(OpPassManager &passes,
                            const CompileOptions &options) {
  for (Stage stage : {Stage::Size, Stage::Expand, Stage::Fuse, Stage::Place})
    addStage(passes, stage, options);
  return success();
}

std::unique_ptr<llvm::WritableMemoryBuffer>
writeExplanation(ArrayRef<executor::Unit> units) {
  ModuleOp module = units.front().module;
  std::string text =
      llvm::formatv("{0:2}\n", json::Value(Explainer().run(module)));
  auto buffer = llvm::WritableMemoryBuffer::getNewUninitMemBuffer(text.size());
  llvm::copy(text, buffer->getBufferStart());
  return buffer;
}

} // namespace

TaskDefinition explainTask() { return {buildPlanning, writeExplanation}; }

} // namespace plait
