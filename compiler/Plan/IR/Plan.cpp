#include "Plan/IR/Plan.h"

#include "Sizes/Profiles.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/DialectImplementation.h"
#include "mlir/Transforms/RegionUtils.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

#include "Plan/IR/AttrInterfaces.cpp.inc"
#include "Plan/IR/Dialect.cpp.inc"
#include "Plan/IR/Enums.cpp.inc"
#include "Plan/IR/OpInterfaces.cpp.inc"
#define GET_ATTRDEF_CLASSES
#include "Plan/IR/Attrs.cpp.inc"
#define GET_OP_CLASSES
#include "Plan/IR/Ops.cpp.inc"

namespace plait::plan {
namespace {

/// A carried value stays in one buffer from before the loop until after it.
struct WhileBuffers
    : BufferOpInterface::ExternalModel<WhileBuffers, scf::WhileOp> {
  BufferEffects getBufferEffects(Operation *op, SymbolTableCollection &) const {
    BufferEffects effects;
    for (unsigned number : llvm::seq(op->getNumResults()))
      effects.overwrites[number] = number;
    return effects;
  }
};

} // namespace

void PlanDialect::initialize() {
  addAttributes<CopyReasonAttr, PlaceAttr, RefusalAttr, SpaceAttr>();
  addOperations<
#define GET_OP_LIST
#include "Plan/IR/Ops.cpp.inc"
      >();
  scf::WhileOp::attachInterface<WhileBuffers>(*getContext());
}

Attribute PlanDialect::parseAttribute(DialectAsmParser &parser,
                                      Type type) const {
  StringRef mnemonic;
  Attribute attribute;
  if (generatedAttributeParser(parser, &mnemonic, type, attribute).has_value())
    return attribute;
  if (mnemonic == "bounds")
    return parsePlanBounds(parser);
  // One of MLIR-TensorRT's, which importing reads as text.
  return StringAttr::get(getContext(), "#plan." + parser.getFullSymbolSpec());
}

void PlanDialect::printAttribute(Attribute attribute,
                                 DialectAsmPrinter &printer) const {
  std::ignore = generatedAttributePrinter(attribute, printer);
}

static LogicalResult verifyOutputs(Operation *cluster, Block &body) {
  auto yield = dyn_cast_or_null<YieldOp>(body.empty() ? nullptr : &body.back());
  if (!yield || yield.getValues().getTypes() != cluster->getResultTypes())
    return cluster->emitOpError("must yield values of its result types");
  if (SetVector<Value>(llvm::from_range, yield.getValues()).size() !=
      cluster->getNumResults())
    return cluster->emitOpError("must yield each output once");
  return success();
}

LogicalResult ClusterOp::verifyRegions() {
  SetVector<Value> captured;
  getUsedValuesDefinedAbove(getRegion(), getRegion(), captured);
  SetVector<Value> listed(llvm::from_range, getInputs());
  if (listed.size() != getInputs().size() || listed.set_union(captured))
    return emitOpError("must list each value that it uses once");
  return verifyOutputs(*this, *getBody());
}

LogicalResult ClosedClusterOp::verifyRegions() {
  if (getBody()->getArgumentTypes() != getInputs().getTypes())
    return emitOpError("must have a region argument for each input");
  return verifyOutputs(*this, *getBody());
}

void closeWithArguments(ClusterOp &cluster) {
  OpBuilder builder(cluster);
  auto closed = ClosedClusterOp::create(
      builder, cluster.getLoc(), cluster.getResultTypes(), cluster.getBackend(),
      cluster.getInputs());
  closed->setDiscardableAttrs(cluster->getDiscardableAttrDictionary());
  closed.getRegion().takeBody(cluster.getRegion());
  for (Value input : cluster.getInputs())
    replaceAllUsesInRegionWith(
        input, closed.getBody()->addArgument(input.getType(), input.getLoc()),
        closed.getRegion());
  cluster->replaceAllUsesWith(closed);
  cluster->erase();
}

SymbolOpInterface outlineAsFunction(ClosedClusterOp &cluster,
                                    SymbolTable &module, StringRef kind) {
  OpBuilder builder(cluster.getBody()->getTerminator());
  Operation *yield = cluster.getBody()->getTerminator();
  func::ReturnOp::create(builder, yield->getLoc(), yield->getOperands());
  yield->erase();

  size_t number = module.getOp()->getRegion(0).front().getOperations().size();
  auto function =
      func::FuncOp::create(cluster.getLoc(), (kind + Twine(number)).str(),
                           builder.getFunctionType(cluster.getOperandTypes(),
                                                   cluster.getResultTypes()));
  function.getBody().takeBody(cluster.getRegion());
  module.insert(function);
  return function;
}

LogicalResult CallOp::verifySymbolUses(SymbolTableCollection &symbols) {
  Operation *callee = symbols.lookupNearestSymbolFrom(*this, getCallee());
  if (!callee)
    return emitOpError("calls ") << getCallee() << ", which does not exist";
  // A callee that is already native code has no tensor types to compare.
  if (auto function = dyn_cast<func::FuncOp>(callee);
      function &&
      function.getFunctionType() !=
          FunctionType::get(getContext(), getOperandTypes(), getResultTypes()))
    return emitOpError("does not match its callee's type, ")
           << function.getFunctionType();
  return success();
}

func::FuncOp entryOf(ModuleOp top) {
  return *top.getOps<func::FuncOp>().begin();
}

ModuleOp moduleFor(Backend backend, ModuleOp top) {
  for (auto module : top.getOps<ModuleOp>())
    if (module->getAttr(kBackend) == backend)
      return module;
  auto module =
      ModuleOp::create(top.getLoc(), backend.getDialect().getNamespace());
  module->setAttr(kBackend, backend);
  SymbolTable(top).insert(module);
  return module;
}

SmallVector<func::FuncOp> unplannedFunctions(ModuleOp module) {
  SmallVector<func::FuncOp> functions;
  for (auto nested : module.getOps<ModuleOp>())
    llvm::append_range(functions, unplannedFunctions(nested));
  for (auto function : module.getOps<func::FuncOp>())
    if (!function->hasAttr(kScratch))
      functions.push_back(function);
  return functions;
}

BlockArgument argumentOverwrittenBy(func::FuncOp function, unsigned result) {
  auto number = function.getResultAttrOfType<IntegerAttr>(result, kOverwrites);
  return number ? function.getArgument(number.getInt()) : BlockArgument();
}

Space spaceAround(Operation *op) {
  for (; op; op = op->getParentOp())
    if (auto backend = op->getAttrOfType<Backend>(kBackend))
      return backend.getSpace();
  return Space::Host;
}

SmallVector<Backend> devicesBeside(func::FuncOp entry) {
  SmallVector<Backend> devices;
  for (auto module : entry->getBlock()->getOps<ModuleOp>())
    if (auto backend = module->getAttrOfType<Backend>(kBackend);
        backend && backend.getSpace() == Space::Device)
      devices.push_back(backend);
  return devices;
}

Space CallOp::getSpace() {
  if (isa<FlatSymbolRefAttr>(getCallee()))
    return spaceAround(*this);
  return spaceAround(SymbolTable::lookupNearestSymbolFrom(
      *this, getCallee().getRootReference()));
}

/// A value that must lie in the same space, and is closer to where that shows.
static Value sourceOf(Value tensor) {
  if (auto argument = dyn_cast<BlockArgument>(tensor)) {
    Operation *op = argument.getOwner()->getParentOp();
    return op->getOperand(argument.getArgNumber() + isa<SwitchOp>(op));
  }
  auto result = cast<OpResult>(tensor);
  Operation *op = result.getOwner();
  if (isa<SwitchOp, scf::IndexSwitchOp>(op))
    op = &op->getRegion(0).front().back();
  return op->getOperand(result.getResultNumber());
}

Space spaceOf(Value tensor) {
  if (spaceAround(tensor.getParentBlock()->getParentOp()) == Space::Device)
    return Space::Device;
  for (;; tensor = sourceOf(tensor)) {
    if (auto argument = dyn_cast<BlockArgument>(tensor)) {
      if (auto function =
              dyn_cast<func::FuncOp>(argument.getOwner()->getParentOp()))
        return function.getArgAttr(argument.getArgNumber(), kOnDevice)
                   ? Space::Device
                   : Space::Host;
      continue;
    }
    Operation *op = tensor.getDefiningOp();
    if (auto transfer = dyn_cast<TransferOp>(op))
      return transfer.getTarget();
    if (auto call = dyn_cast<CallOp>(op))
      return call.getSpace();
    if (!isa<CopyOp, SwitchOp, ViewOp, scf::IndexSwitchOp, scf::WhileOp>(op))
      return Space::Host;
  }
}

BufferEffects CallOp::getBufferEffects(SymbolTableCollection &symbols) {
  BufferEffects effects;
  auto callee = findCallee<FunctionOpInterface>(symbols);
  for (unsigned result : llvm::seq(getNumResults()))
    if (auto argument =
            callee.getResultAttrOfType<IntegerAttr>(result, kOverwrites))
      effects.overwrites[result] = argument.getInt();
  if (auto scratch = callee->getAttrOfType<SizeAttr>(kScratch))
    effects.scratch = scratch.getValue();
  return effects;
}

BufferEffects SwitchOp::getBufferEffects(SymbolTableCollection &) {
  BufferEffects effects;
  for (unsigned number : llvm::seq<unsigned>(getUpdated().size()))
    effects.overwrites[number] = getUpdated().getBeginOperandIndex() + number;
  return effects;
}

BufferEffects ConstantOp::getBufferEffects(SymbolTableCollection &) {
  return {.kind = BufferEffects::Kind::Constant};
}

BufferEffects ViewOp::getBufferEffects(SymbolTableCollection &) {
  return {.kind = BufferEffects::Kind::Views};
}

} // namespace plait::plan
