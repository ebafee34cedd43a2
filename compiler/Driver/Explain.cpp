#include "Driver/Explain.h"

#include "Driver/Pipeline.h"
#include "Kernels/Emit/Generate.h"
#include "Plan/Transforms/Buffers/Peaks.h"
#include "Sizes/Maximum.h"
#include "StableHLO/IR/EntryAttributes.h"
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

/// A file and a line of the user's.
using Place = std::pair<std::string, unsigned>;

Place placeOf(Location location) {
  FileLineColRange place = stablehlo::findUserLocation(location);
  return place ? Place(json::fixUTF8(place.getFilename()), place.getStartLine())
               : Place();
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
    json::Array kernels, copies, transfers;
    llvm::SetVector<std::tuple<StringRef, StringRef, StringRef>> refusals;
  };

  /// Returns how many ops its kernels have.
  size_t visit(Operation *op, int loops);
  size_t visitKernel(plan::CallOp call, func::FuncOp kernel, int loops);
  void addPartition(plan::CallOp call, func::FuncOp callee, int loops,
                    size_t ops);
  SmallVector<size_t> sourcesOf(Value tensor) const;

  SymbolTableCollection symbols;
  json::Array partitions;
  DenseMap<Operation *, size_t> partitionOf;
  std::map<Place, Line> lines;
};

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
                     {"partition", partitions.size()},
                     {"loop_depth", loops},
                     {"fused", std::move(part.fused)},
                     {"stored", std::move(part.stored)}});
  return count;
}

json::Object describeTransfer(Type tensor, plan::Space target, int loops) {
  return json::Object{{"type", kernels::describeTypes(tensor)},
                      {"bytes", llvm::to_string(bytesOf(tensor))},
                      {"to", plan::stringifySpace(target)},
                      {"loop_depth", loops}};
}

json::Object describeRefusal(StringRef backend, StringRef op,
                             StringRef reason) {
  return json::Object{{"backend", backend}, {"op", op}, {"reason", reason}};
}

/// The earlier partitions that may have made it.
SmallVector<size_t> Explainer::sourcesOf(Value tensor) const {
  SmallVector<size_t> sources;
  SetVector<Value> seen;
  seen.insert(tensor);
  for (size_t next = 0; next < seen.size(); ++next) {
    Value value = seen[next];
    Operation *op = value.getDefiningOp();
    if (auto argument = dyn_cast<BlockArgument>(value)) {
      if (op = argument.getOwner()->getParentOp(); !isa<func::FuncOp>(op))
        seen.insert(
            op->getOperand(argument.getArgNumber() + isa<plan::SwitchOp>(op)));
    } else if (partitionOf.contains(op)) {
      sources.push_back(partitionOf.at(op));
    } else if (op->getNumRegions() == 0) {
      seen.insert_range(op->getOperands());
    } else {
      for (Region &region : op->getRegions())
        if (Operation &exit = region.front().back();
            !isa<scf::ConditionOp>(exit))
          seen.insert(exit.getOperand(cast<OpResult>(value).getResultNumber()));
    }
  }
  return sources;
}

void Explainer::addPartition(plan::CallOp call, func::FuncOp callee, int loops,
                             size_t ops) {
  json::Array refusals;
  if (auto list = call->getAttrOfType<ArrayAttr>(plan::kRefusals))
    for (auto refusal : list.getAsRange<plan::RefusalAttr>()) {
      std::tuple words(refusal.getBackend(), refusal.getOp(),
                       refusal.getReason());
      Place place = placeOf(refusal.getLocation());
      lines[place].refusals.insert(words);
      json::Object entry = std::apply(describeRefusal, words);
      entry["file"] = place.first;
      entry["line"] = place.second;
      refusals.push_back(std::move(entry));
    }
  SetVector<size_t> sources;
  for (Value input : call.getInputs())
    sources.insert_range(sourcesOf(input));
  partitionOf[call] = partitions.size();
  partitions.push_back(
      json::Object{{"name", callee.getName().str()},
                   {"backend", backendOf(callee).str()},
                   {"space", plan::stringifySpace(call.getSpace())},
                   {"loop_depth", loops},
                   {"ops", ops},
                   {"sources", json::Array(sources)},
                   {"refusals", std::move(refusals)}});
}

/// For each kernel in turn, the bytes that are alive in each space.
json::Array traceMemory(func::FuncOp entry, const Ranges &point) {
  json::Array steps;
  for (plan::Space space : {plan::Space::Host, plan::Space::Device}) {
    size_t number = 0;
    plan::Peaks(entry->getParentOfType<ModuleOp>(), point, space)
        .of(entry.front(), [&](plan::CallOp call, int64_t bytes) {
          if (number == steps.size()) {
            Place place = placeOf(call.getLoc());
            steps.push_back(json::Object{
                {"name", call.getCallee().getLeafReference().str()},
                {"file", place.first},
                {"line", place.second}});
          }
          (*steps[number++].getAsObject())[plan::stringifySpace(space)] = bytes;
        });
  }
  return steps;
}

/// The arguments and results that the code takes on the device.
json::Array listOnDevice(func::FuncOp entry) {
  json::Array tensors;
  auto add = [&](const Twine &role, Type type, plan::Space target) {
    json::Object tensor = describeTransfer(type, target, 0);
    tensor["role"] = role.str();
    tensors.push_back(std::move(tensor));
  };
  for (auto [number, type] : llvm::enumerate(entry.getArgumentTypes()))
    if (entry.getArgAttr(number, plan::kOnDevice) &&
        !entry.getArgAttr(number, stablehlo::kState))
      add("argument " + Twine(number), type, plan::Space::Device);
  for (auto [number, type] : llvm::enumerate(entry.getResultTypes()))
    if (entry.getResultAttr(number, plan::kOnDevice))
      add("result " + Twine(number), type, plan::Space::Host);
  return tensors;
}

size_t Explainer::visit(Operation *op, int loops) {
  if (auto transfer = dyn_cast<plan::TransferOp>(op))
    lines[placeOf(op->getLoc())].transfers.push_back(
        describeTransfer(transfer.getType(), transfer.getTarget(), loops));
  if (auto copy = dyn_cast<plan::CopyOp>(op))
    lines[placeOf(op->getLoc())].copies.push_back(
        json::Object{{"type", kernels::describeTypes(copy.getType())},
                     {"bytes", llvm::to_string(bytesOf(copy.getType()))},
                     {"loop_depth", loops - copy.swaps()},
                     {"reason", describe(copy.getReason())}});

  if (auto call = dyn_cast<plan::CallOp>(op)) {
    func::FuncOp callee = call.findCallee(symbols);
    size_t count = callee->hasAttr(kernels::kKernel)
                       ? visitKernel(call, callee, loops)
                       : visit(callee, loops);
    if (!call.getCallee().getNestedReferences().empty())
      addPartition(call, callee, loops, count);
    return count;
  }
  size_t count = 0;
  for (Region &region : op->getRegions())
    for (Operation &inner : region.front())
      count += visit(&inner, loops + isa<scf::WhileOp>(op));
  return count;
}

json::Object Explainer::run(ModuleOp module) {
  func::FuncOp entry = plan::entryOf(module);
  visit(entry, 0);
  json::Array all;
  for (auto &[place, line] : lines) {
    json::Array refusals;
    for (const auto &words : line.refusals)
      refusals.push_back(std::apply(describeRefusal, words));
    all.push_back(json::Object{{"file", place.first},
                               {"line", place.second},
                               {"kernels", std::move(line.kernels)},
                               {"refusals", std::move(refusals)},
                               {"transfers", std::move(line.transfers)},
                               {"copies", std::move(line.copies)}});
  }
  Size scratch = entry->getAttrOfType<SizeAttr>(plan::kScratch).getValue();
  Maximum most = maximumOf(scratch, module);
  json::Value peak = nullptr;
  if (most.value != Interval::kInfinity)
    peak =
        json::Object{{"scratch_bytes", most.value},
                     {"live_bytes",
                      plan::Peaks(module, most.point).of(entry.front()).bytes}};
  auto onDevice = entry->getAttrOfType<SizeAttr>(plan::kDeviceScratch);
  Size deviceScratch = onDevice ? onDevice.getValue() : 0;
  return json::Object{
      {"partitions", std::move(partitions)},
      {"lines", std::move(all)},
      {"scratch_bytes", llvm::to_string(scratch)},
      {"device_scratch_bytes", llvm::to_string(deviceScratch)},
      {"on_device", listOnDevice(entry)},
      {"timeline",
       traceMemory(entry, maximumOf(scratch + deviceScratch, module).point)},
      {"peak", std::move(peak)}};
}

void buildPlanning(OpPassManager &passes, const CompileOptions &options) {
  addStages(passes, Stage::Legalize, Stage::Place, options);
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
