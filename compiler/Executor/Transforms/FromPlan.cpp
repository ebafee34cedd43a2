#include "Executor/Transforms/Passes.h"

#include "Executor/Transforms/Export.h"
#include "Kernels/Kernel.h"
#include "Plan/IR/Plan.h"
#include "Sizes/SizeArithmetic.h"
#include "format/CallingConvention.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/IRMapping.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace plait::executor {

#define GEN_PASS_DEF_FROMPLANPASS
#include "Executor/Transforms/Passes.h.inc"

namespace {

constexpr StringLiteral kWeights = "weights", kDeviceWeights = "device_weights";

bool isOnDevice(Value tensor) {
  return plan::spaceOf(tensor) == plan::Space::Device;
}

/// A name that no user's function and no import can have.
std::string nativeName(func::FuncOp function, ModuleOp top) {
  auto module = function->getParentOfType<ModuleOp>();
  return ((module == top ? "entry" : module.getName().value_or("")) + "." +
          function.getName())
      .str();
}

plan::PlaceAttr placeOf(Value tensor) {
  auto places = tensor.getDefiningOp()->getAttrOfType<ArrayAttr>(plan::kPlaces);
  return cast<plan::PlaceAttr>(
      places[cast<OpResult>(tensor).getResultNumber()]);
}

/// What the functions of one module share.
struct Program {
  ModuleOp module;
  Ranges ranges = rangesOf(module);
  SmallVector<SymbolAttr> sizeSymbols = symbolsOf(module);
  SymbolTableCollection symbols = {};
  llvm::MapVector<Operation *, unsigned> kernels = {};

  unsigned numberOf(StringRef symbol) const {
    return symbolNumber(sizeSymbols, symbol);
  }
};

class FunctionWriter {
public:
  FunctionWriter(Program &program, func::FuncOp source)
      : program(program), source(source), b(source.getLoc(), source) {}

  void run() {
    b.setInsertionPointToEnd(program.module.getBody());
    auto function = FuncOp::create(b, nativeName(source, program.module));
    body = b.createBlock(&function.getRegion());
    for (BlockArgument argument : source.getArguments())
      values.map(argument, ArgumentOp::create(b, argument.getArgNumber()));
    write(source.front());
  }

private:
  Value size(const Size &size) {
    return emitSize(b, size, b.getI64Type(), program.ranges,
                    [&](StringRef name) {
                      return SymbolOp::create(b, program.numberOf(name));
                    });
  }

  /// Only a place on the stack needs `tensor`.
  Value buffer(plan::PlaceAttr place, Type tensor = nullptr) {
    if (Value known = bufferAt.lookup(place))
      return known;
    const Size &position = place.getPosition();
    switch (place.getMemory()) {
    case plan::Memory::Argument:
      return ArgumentOp::create(b, position.constantTerm());
    case plan::Memory::Result:
      return ArgumentOp::create(b, source.getNumArguments() +
                                       position.constantTerm());
    case plan::Memory::Scratch:
    case plan::Memory::PinnedScratch:
      return ScratchOp::create(b, size(position), /*on_device=*/false);
    case plan::Memory::DeviceScratch:
      return ScratchOp::create(b, size(position), /*on_device=*/true);
    case plan::Memory::Stack:
      return bufferAt[place] = addStackBuffer(tensor);
    }
    llvm_unreachable("unknown memory");
  }

  Value addStackBuffer(Type tensor) {
    OpBuilder::InsertionGuard guard(b);
    b.setInsertionPointToStart(body);
    Type element = getElementTypeOrSelf(tensor);
    if (!element.isF32() && !element.isF64())
      element = b.getI8Type();
    return StackOp::create(
        b, bytesOf(tensor).constantTerm() / bytesPerElement(element), element);
  }

  void write(Block &block) {
    for (Operation &op : block.without_terminator()) {
      b.setLoc(op.getLoc());
      if (auto places = op.getAttrOfType<ArrayAttr>(plan::kPlaces))
        for (auto [result, place] : llvm::zip(op.getResults(), places))
          values.map(result,
                     buffer(cast<plan::PlaceAttr>(place), result.getType()));
      TypeSwitch<Operation *>(&op)
          .Case<plan::ConstantOp, plan::ViewOp>([](auto) {})
          .Case<plan::CallOp, plan::CopyOp, plan::SwitchOp, plan::TransferOp,
                scf::WhileOp, tensor::ExtractOp>([&](auto op) { write(op); })
          .Default([&](Operation *scalar) { b.clone(*scalar, values); });
    }
  }

  Value bufferOf(Value tensor) {
    if (auto view = tensor.getDefiningOp<plan::ViewOp>())
      return bufferOf(view.getSource());
    auto op = tensor.getDefiningOp<plan::ConstantOp>();
    if (!op)
      return values.lookup(tensor);
    return DataOp::create(b, isOnDevice(op) ? kDeviceWeights : kWeights,
                          op->getAttrOfType<IntegerAttr>(kOffset).getInt());
  }

  void copy(Value source, Value target) {
    CopyOp::create(b, bufferOf(source), bufferOf(target),
                   size(bytesOf(target.getType())), isOnDevice(source),
                   isOnDevice(target));
  }
  void write(plan::CopyOp op) {
    if (!op.swaps())
      copy(op.getSource(), op);
  }
  void write(plan::TransferOp op) { copy(op.getSource(), op); }

  void write(tensor::ExtractOp op) {
    values.map(op.getResult(),
               LoadOp::create(b, op.getType(), bufferOf(op.getTensor())));
  }

  void write(plan::CallOp op) {
    SmallVector<Value> buffers;
    for (Value tensor : op.getInputs())
      buffers.push_back(bufferOf(tensor));
    for (Value tensor : op.getOutputs())
      buffers.push_back(bufferOf(tensor));
    auto place = op->getAttrOfType<plan::PlaceAttr>(plan::kScratchPlace);
    Value scratch =
        place ? buffer(place)
              : ScratchOp::create(b, size(0),
                                  op.getSpace() != plan::spaceAround(op));

    Operation *callee = op.findCallee<SymbolOpInterface>(program.symbols);
    if (auto function = dyn_cast<func::FuncOp>(callee)) {
      CallOp::create(b, nativeName(function, program.module), scratch, buffers,
                     nullptr);
      return;
    }
    unsigned number =
        program.kernels.try_emplace(callee, program.kernels.size())
            .first->second;
    CallOp::create(b, op.getCallee().getLeafReference(), scratch, buffers,
                   b.getI32IntegerAttr(static_cast<int32_t>(number)));
  }

  /// Carried values stay in their buffers, so the loop carries only the pairs
  /// of addresses that it swaps: a value's, and then its spare's.
  void write(scf::WhileOp op) {
    auto swaps =
        llvm::filter_to_vector(op.getAfterBody()->getOps<plan::CopyOp>(),
                               [](plan::CopyOp x) { return x.swaps(); });
    SmallVector<plan::PlaceAttr> swapped;
    for (plan::CopyOp copy : swaps)
      swapped.append({placeOf(copy), placeOf(copy.getSource())});
    auto homes = llvm::map_to_vector(
        swapped, [&](plan::PlaceAttr place) { return buffer(place); });

    // An outer loop may be swapping the same places.
    auto outer = llvm::map_to_vector(
        swapped, [&](plan::PlaceAttr place) { return bufferAt.lookup(place); });
    scf::WhileOp loop = writeLoop(op, swapped, homes);
    for (auto [place, address] : llvm::zip(swapped, outer)) {
      if (address)
        bufferAt[place] = address;
      else
        bufferAt.erase(place);
    }

    // After an odd number of trips, a value lies in its spare.
    for (auto [pair, copy] : llvm::enumerate(swaps))
      CopyOp::create(b, loop.getResult(2 * pair), homes[2 * pair],
                     size(bytesOf(copy.getType())), isOnDevice(copy),
                     isOnDevice(copy));
  }

  /// `homes` are the addresses of the `swapped` places before the first trip.
  scf::WhileOp writeLoop(scf::WhileOp op, ArrayRef<plan::PlaceAttr> swapped,
                         ValueRange homes) {
    auto loop = scf::WhileOp::create(b, homes.getTypes(), homes);
    OpBuilder::InsertionGuard guard(b);
    auto enter = [&](Block &from, Region &to) {
      Block *block = b.createBlock(&to, {}, loop.getResultTypes(),
                                   SmallVector(homes.size(), op.getLoc()));
      for (auto [place, address] : llvm::zip(swapped, block->getArguments()))
        bufferAt[place] = address;
      for (auto [argument, result] :
           llvm::zip(from.getArguments(), op.getResults()))
        values.map(argument,
                   bufferAt.lookup_or(placeOf(result), values.lookup(result)));
      return llvm::to_vector_of<Value>(block->getArguments());
    };

    SmallVector<Value> addresses = enter(*op.getBeforeBody(), loop.getBefore());
    write(*op.getBeforeBody());
    scf::ConditionOp::create(
        b, values.lookup(op.getConditionOp().getCondition()), addresses);

    addresses = enter(*op.getAfterBody(), loop.getAfter());
    PollOp::create(b, nullptr);
    write(*op.getAfterBody());
    for (size_t first = 0; first < addresses.size(); first += 2)
      std::swap(addresses[first], addresses[first + 1]);
    scf::YieldOp::create(b, addresses);
    return loop;
  }

  void write(plan::SwitchOp op) {
    if (auto symbol = op->getAttrOfType<StringAttr>(kBinds))
      BindOp::create(b, program.numberOf(symbol),
                     arith::IndexCastOp::create(b, b.getI64Type(),
                                                values.lookup(op.getIndex())));
    auto choice =
        scf::IndexSwitchOp::create(b, TypeRange(), values.lookup(op.getIndex()),
                                   op.getCases(), op.getCases().size());
    OpBuilder::InsertionGuard guard(b);
    for (auto [from, to] : llvm::zip(op->getRegions(), choice->getRegions())) {
      b.createBlock(&to);
      for (auto [argument, old] :
           llvm::zip(from.getArguments(), op.getUpdated()))
        values.map(argument, bufferOf(old));
      write(from.front());
      scf::YieldOp::create(b);
    }
  }

  Program &program;
  func::FuncOp source;
  ImplicitLocOpBuilder b;
  Block *body = nullptr;
  IRMapping values;
  /// The stack's places, and those that a loop is swapping.
  DenseMap<plan::PlaceAttr, Value> bufferAt;
};

void writeSegment(ModuleOp module, bool onDevice, OpBuilder &builder) {
  auto contents = cast_or_null<ArrayAttr>(
      module->removeAttr(onDevice ? kDeviceData : kData));
  if (!contents)
    return;
  SegmentLayout layout;
  for (auto data : contents.getAsRange<ElementsAttr>())
    layout.append(data);
  SegmentOp::create(builder, module.getLoc(),
                    onDevice ? kDeviceWeights : kWeights, layout.size,
                    format::kScratchAlignment, layout.offsets, contents,
                    onDevice);
}

/// Moves the native functions of `backend` up, and drops the rest of it.
void dissolve(ModuleOp backend, ModuleOp module) {
  SymbolTable outer(module);
  for (auto symbol :
       llvm::make_early_inc_range(backend.getOps<SymbolOpInterface>())) {
    // Another backend may have declared the same import.
    auto function = dyn_cast<FunctionOpInterface>(*symbol);
    if (isa<func::FuncOp>(*symbol) ||
        (function && function.isExternal() && outer.lookup(symbol.getName())))
      continue;
    symbol->moveBefore(backend);
  }
  backend->erase();
}

struct FromPlanPass : impl::FromPlanPassBase<FromPlanPass> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    SmallVector<func::FuncOp> functions;
    module.walk([&](func::FuncOp function) { functions.push_back(function); });
    for (func::FuncOp function : functions)
      if (!function->hasAttr(plan::kScratch) ||
          function->hasAttr(kernels::kKernel)) {
        function.emitOpError("must have its buffers assigned, and be native "
                             "code if it is a kernel");
        return signalPassFailure();
      }
    Program program = {module};
    auto builder = OpBuilder::atBlockEnd(module.getBody());
    for (func::FuncOp function : functions) {
      FunctionWriter(program, function).run();
      if (function->getParentOp() == module)
        writeExport(function, nativeName(function, module), builder);
    }

    for (Operation *kernel : program.kernels.keys())
      KernelOp::create(builder, kernel->getLoc(),
                       SymbolTable::getSymbolName(kernel),
                       kernel->getAttrOfType<StringAttr>(kernels::kSummary),
                       plan::spaceAround(kernel) == plan::Space::Device);
    for (bool onDevice : {false, true})
      writeSegment(module, onDevice, builder);

    for (auto function : llvm::to_vector(module.getOps<func::FuncOp>()))
      function->erase();
    for (auto backend : llvm::to_vector(module.getOps<ModuleOp>()))
      dissolve(backend, module);
  }
};

} // namespace
} // namespace plait::executor
