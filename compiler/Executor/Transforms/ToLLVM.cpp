#include "Executor/Transforms/Passes.h"

#include "Kernels/Emit/Memory.h"
#include "Kernels/Emit/NativeFunction.h"
#include "Kernels/Emit/Number.h"
#include "Plan/IR/Plan.h"
#include "StableHLO/IR/MissingCase.h"
#include "format/CallingConvention.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Threading.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace plait::kernels;

namespace plait::executor {

#define GEN_PASS_DEF_TOLLVMPASS
#include "Executor/Transforms/Passes.h.inc"

namespace {

Value isSet(ImplicitLocOpBuilder &b, Value hook) {
  return LLVM::ICmpOp::create(b, LLVM::ICmpPredicate::ne, hook,
                              LLVM::ZeroOp::create(b, hook.getType()));
}

/// A function that calls the profiler's and the observer's hooks, where they
/// are set. A branch at each launch would make long programs slow to compile.
LLVM::LLVMFuncOp addTracer(ModuleOp module) {
  auto b = ImplicitLocOpBuilder::atBlockEnd(module.getLoc(), module.getBody());
  Type pointer = b.getType<LLVM::LLVMPointerType>();
  LLVM::LLVMFuncOp tracer = startFunction(
      b, "plait.trace",
      LLVM::LLVMFunctionType::get(b.getType<LLVM::LLVMVoidType>(),
                                  {pointer, b.getI64Type(), pointer}));
  auto callIfSet = [&](size_t field, ValueRange arguments) {
    Value hook = loadField(b, pointer, tracer.getArgument(0), field);
    auto branch = scf::IfOp::create(b, isSet(b, hook));
    OpBuilder::InsertionGuard guard(b);
    b.setInsertionPoint(branch.thenYield());
    callPointer(b, hook, arguments);
  };
  callIfSet(offsetof(format::CallContext, trace),
            tracer.getArguments().drop_back());
  callIfSet(offsetof(format::CallContext, observe), tracer.getArguments());
  LLVM::ReturnOp::create(b, ValueRange());
  return tracer;
}

/// A function that gives the status of the hook `poll`, or zero if it is unset.
LLVM::LLVMFuncOp addPoller(ModuleOp module) {
  auto b = ImplicitLocOpBuilder::atBlockEnd(module.getLoc(), module.getBody());
  Type pointer = b.getType<LLVM::LLVMPointerType>();
  auto type = LLVM::LLVMFunctionType::get(b.getI32Type(), pointer);
  LLVM::LLVMFuncOp poller = startFunction(b, "plait.poll", type);
  Value context = poller.getArgument(0);
  Value hook =
      loadField(b, pointer, context, offsetof(format::CallContext, poll));
  auto branch = scf::IfOp::create(
      b, isSet(b, hook),
      [&](OpBuilder &then, Location location) {
        auto call = LLVM::CallOp::create(then, location, type,
                                         ValueRange{hook, context});
        scf::YieldOp::create(then, location, call.getResult());
      },
      [&](OpBuilder &otherwise, Location location) {
        Value zero = arith::ConstantIntOp::create(otherwise, location, 0, 32);
        scf::YieldOp::create(otherwise, location, zero);
      });
  LLVM::ReturnOp::create(b, branch.getResults());
  return poller;
}

/// The most that any one call passes.
int64_t mostBuffersIn(FuncOp function) {
  int64_t most = 0;
  function.walk([&](Operation *op) {
    TypeSwitch<Operation *>(op).Case<CallOp, CompileAndExecuteOp>(
        [&](auto call) {
          most = std::max<int64_t>(most, call.getBuffers().size());
        });
  });
  return most;
}

/// Turns one `executor.func` into a native function. Its loops and branches
/// stay `scf`, like those of the kernels. Buffers turn into pointers as it
/// goes, so ops are asked for them by position: their accessors would check the
/// type.
class HostLowering {
public:
  HostLowering(FuncOp source, SymbolTable &kernels,
               ArrayRef<SegmentOp> segments, LLVM::LLVMFuncOp tracer,
               LLVM::LLVMFuncOp poller)
      : source(source), kernels(kernels), segments(segments), tracer(tracer),
        poller(poller), b(source.getLoc(), source),
        function(b, source.getSymName()) {}

  /// Returns the calls, whose status has yet to be checked.
  SmallVector<LLVM::CallOp> run() {
    arguments = allocateOnStack(b, pointer(), mostBuffersIn(source)).address;
    unpolledWork = allocateOnStack(b, b.getI64Type(), 1).address;
    LLVM::StoreOp::create(b, constant(0), unpolledWork);
    Block *entry = b.getBlock();
    entry->getOperations().splice(entry->end(),
                                  source.getBody()->getOperations());
    returnSuccess(b);

    function.op.walk([&](scf::WhileOp loop) {
      for (ValueRange addresses : {ValueRange(loop.getBeforeArguments()),
                                   ValueRange(loop.getAfterArguments()),
                                   ValueRange(loop.getResults())})
        for (Value address : addresses)
          address.setType(pointer());
    });
    function.op.walk([&](Operation *op) {
      if (!isa<ExecutorDialect>(op->getDialect()))
        return;
      b.setInsertionPoint(op);
      b.setLoc(op->getLoc());
      Value result =
          TypeSwitch<Operation *, Value>(op)
              .Case<ArgumentOp, BindOp, CallOp, CompileAndExecuteOp, CopyOp,
                    DataOp, LoadOp, PollOp, ScratchOp, StackOp, SymbolOp,
                    TraceOp>([&](auto op) { return lower(op); })
              .Default(stablehlo::missingCase<Value>);
      if (result)
        op->replaceAllUsesWith(ValueRange(result));
      op->erase();
    });
    source->erase();
    return calls;
  }

private:
  Type pointer() { return b.getType<LLVM::LLVMPointerType>(); }

  Value offsetBy(Value base, Value bytes) {
    return LLVM::GEPOp::create(b, pointer(), b.getI8Type(), base, bytes);
  }
  Value constant(int64_t value) {
    return arith::ConstantIntOp::create(b, value, 64);
  }

  Value field(size_t offset) {
    return loadField(b, pointer(), function.context, offset);
  }

  Value lower(ArgumentOp op) {
    return loadPointer(b, function.buffers, op.getNumber());
  }

  Value lower(SymbolOp op) {
    return loadSize(b, function.sizes, op.getNumber());
  }

  /// Calls one of the context's functions, with the context first.
  LLVM::CallOp callHook(size_t hook, Type result, ValueRange rest) {
    SmallVector<Value> operands = {field(hook), function.context};
    llvm::append_range(operands, rest);
    auto types = llvm::to_vector(ValueRange(operands).drop_front().getTypes());
    return LLVM::CallOp::create(b, LLVM::LLVMFunctionType::get(result, types),
                                operands);
  }

  Value lower(BindOp op) {
    calls.push_back(callHook(offsetof(format::CallContext, bindSize),
                             b.getI32Type(),
                             {constant(op.getNumber()), op.getValue()}));
    return nullptr;
  }

  Value lower(CompileAndExecuteOp op) {
    Value general =
        LLVM::AddressOfOp::create(b, pointer(), op.getGeneralAttr());
    Value code = callHook(offsetof(format::CallContext, findCode), pointer(),
                          {constant(addCluster(op)), general})
                     .getResult();
    storePointers(b, arguments, op->getOperands().drop_front());
    calls.push_back(
        LLVM::CallOp::create(b, NativeFunction::getType(b.getContext()),
                             ValueRange{code, function.context, arguments,
                                        function.sizes, op->getOperand(0)}));
    return nullptr;
  }

  Value lower(ScratchOp op) {
    return offsetBy(op.getOnDevice()
                        ? field(offsetof(format::CallContext, deviceScratch))
                        : function.scratch,
                    op.getOffset());
  }

  Value lower(StackOp op) {
    OpBuilder::InsertionGuard guard(b);
    b.setInsertionPointToStart(&function.op.front());
    return LLVM::AllocaOp::create(b, pointer(), op.getElement(),
                                  constant(op.getCountAttr().getInt()),
                                  plan::kStackAlignment);
  }

  Value lower(DataOp op) {
    const auto *segment = llvm::find_if(segments, [&](SegmentOp candidate) {
      return candidate.getSymName() == op.getSegment();
    });
    Value start =
        SegmentOp(*segment).getOnDevice()
            ? field(offsetof(format::CallContext, deviceData))
            : loadPointer(b, field(offsetof(format::CallContext, segments)),
                          std::distance(segments.begin(), segment));
    return offsetBy(start, constant(op.getOffsetAttr().getInt()));
  }

  Value lower(LoadOp op) {
    Type stored = b.getIntegerType(8 * bytesPerElement(op.getType()));
    Value value = LLVM::LoadOp::create(b, stored, op->getOperand(0), 1);
    if (stored == op.getType())
      return value;
    return arith::CmpIOp::create(b, arith::CmpIPredicate::ne, value,
                                 arith::ConstantIntOp::create(b, stored, 0));
  }

  Value lower(CopyOp op) {
    if (op.getFromDevice() || op.getToDevice()) {
      calls.push_back(callHook(
          offsetof(format::CallContext, copy), b.getI32Type(),
          {op->getOperand(1), constant(op.getToDevice()), op->getOperand(0),
           constant(op.getFromDevice()), op.getBytes()}));
      return nullptr;
    }
    LLVM::MemcpyOp::create(b, op->getOperand(1), op->getOperand(0),
                           op.getBytes(), /*isVolatile=*/false);
    return nullptr;
  }

  Value lower(PollOp op) {
    constexpr int64_t kWorkBetweenPolls = 20'000;
    if (op.getWork()) {
      Number work =
          Number(b, LLVM::LoadOp::create(b, b.getI64Type(), unpolledWork)) +
          Number(b, constant(op.getWorkAttr().getInt()));
      LLVM::StoreOp::create(b, work, unpolledWork);
      b.setInsertionPoint(
          scf::IfOp::create(
              b, LLVM::ExpectOp::create(b, work > kWorkBetweenPolls,
                                        arith::ConstantIntOp::create(b, 0, 1)))
              .thenYield());
      LLVM::StoreOp::create(b, constant(0), unpolledWork);
    }
    calls.push_back(LLVM::CallOp::create(b, poller, function.context));
    return nullptr;
  }

  void trace(int64_t kernel) {
    LLVM::CallOp::create(
        b, tracer, ValueRange{function.context, constant(kernel), arguments});
  }

  Value lower(TraceOp op) {
    trace(op.getKernelAttr().getInt());
    return nullptr;
  }

  void inlineKernel(CallOp call) {
    auto kernel = kernels.lookup<LLVM::LLVMFuncOp>(call.getCallee());
    IRMapping values;
    values.map(kernel.getArguments(),
               ValueRange{function.context, arguments, function.sizes,
                          call->getOperand(0)});
    for (Operation &op : kernel.front().without_terminator()) {
      if (std::optional<size_t> number = bufferLoadedBy(&op, kernel))
        values.map(op.getResult(0), call->getOperand(1 + *number));
      else
        b.clone(op, values);
    }
  }

  Value lower(CallOp op) {
    if (op.getInlined()) {
      inlineKernel(op);
      return nullptr;
    }
    storePointers(b, arguments, op->getOperands().drop_front());
    if (std::optional<uint32_t> kernel = op.getKernel())
      trace(*kernel);
    calls.push_back(LLVM::CallOp::create(
        b, NativeFunction::getType(b.getContext()), op.getCalleeAttr(),
        ValueRange{function.context, arguments, function.sizes,
                   op->getOperand(0)}));
    if (op.getKernel())
      trace(-1);
    return nullptr;
  }

  FuncOp source;
  SymbolTable &kernels;
  ArrayRef<SegmentOp> segments;
  LLVM::LLVMFuncOp tracer, poller;
  ImplicitLocOpBuilder b;
  NativeFunction function;
  /// The array of buffers, which all calls share.
  Value arguments;
  Value unpolledWork;
  SmallVector<LLVM::CallOp> calls;
};

/// Needs unstructured control flow, to leave loops.
void returnOnFailure(LLVM::CallOp call) {
  ImplicitLocOpBuilder b(call.getLoc(), call);
  Block *before = call->getBlock();
  Block *after = before->splitBlock(call->getNextNode());
  Block *exit = b.createBlock(after);
  Value status = call.getResult();
  LLVM::ReturnOp::create(b, status);
  b.setInsertionPointToEnd(before);
  Value success = LLVM::ConstantOp::create(b, status.getType(), 0);
  LLVM::CondBrOp::create(
      b, LLVM::ICmpOp::create(b, LLVM::ICmpPredicate::eq, status, success),
      after, exit);
}

struct ToLLVMPass : impl::ToLLVMPassBase<ToLLVMPass> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    LLVM::LLVMFuncOp tracer = addTracer(module);
    bool polls = module.walk([](PollOp) { return WalkResult::interrupt(); })
                     .wasInterrupted();
    LLVM::LLVMFuncOp poller = polls ? addPoller(module) : nullptr;
    SymbolTable kernels(module);
    auto segments = llvm::to_vector(module.getOps<SegmentOp>());
    DenseMap<StringRef, bool> isLaunched;
    module.walk([&](CallOp call) {
      isLaunched[call.getCallee()] |= !call.getInlined();
    });

    SmallVector<LLVM::CallOp> calls;
    for (FuncOp function : llvm::to_vector(module.getOps<FuncOp>()))
      calls.append(
          HostLowering(function, kernels, segments, tracer, poller).run());
    // A kernel that every caller has inlined needs no code of its own.
    for (auto [name, launched] : isLaunched)
      if (!launched)
        kernels.lookup(name)->erase();
    if (failed(failableParallelForEach(
            &getContext(), llvm::to_vector(module.getOps<LLVM::LLVMFuncOp>()),
            lowerStandardDialects)))
      return signalPassFailure();
    // From the end, so that each split moves few ops.
    llvm::for_each(llvm::reverse(calls), returnOnFailure);
  }
};

} // namespace
} // namespace plait::executor
