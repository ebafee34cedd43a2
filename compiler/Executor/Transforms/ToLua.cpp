#include "Executor/Transforms/Passes.h"

#include "Executor/Transforms/LuaSyntax.h"
#include "Plan/IR/Plan.h"
#include "StableHLO/IR/SourceLines.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using llvm::formatv;

namespace plait::executor {

#define GEN_PASS_DEF_TOLUAPASS
#include "Executor/Transforms/Passes.h.inc"

namespace {

using namespace lua;

/// Lua gives a function 200 locals and 255 registers, which also hold a call's
/// arguments, and its parser goes 200 levels deep.
constexpr int kMaxLocals = 100, kMaxDepth = 150;
constexpr size_t kMaxArguments = 64;
/// A longer expression gets a variable.
constexpr size_t kMaxInlineLength = 48;

/// Writes one entry, with the functions that it calls in their places.
class ScriptWriter {
public:
  ScriptWriter(ModuleOp module, SymbolTable &functions)
      : module(module), functions(functions) {}

  LogicalResult run(ExportOp entry);

private:
  /// What a function was called with.
  struct Frame {
    Expression scratch;
    /// Null for the entry.
    std::optional<SmallVector<Expression>> buffers;
  };

  void line(const Twine &text) {
    body += std::string(2 * depth, ' ') + text.str() + "\n";
  }
  Expression declare(const std::string &value);
  void define(Value value, Expression expression);
  std::string str(Value value) const { return values.at(value).str(); }
  std::string atom(Value value) const { return values.at(value).atom(); }
  void refuse(Operation *op, const Twine &reason) {
    if (!std::exchange(hasFailed, true))
      emitError(op->getLoc(), reason);
  }

  std::optional<Expression> compute(Operation *op);
  std::optional<Expression> computeInteger(Operation *op);
  std::string passBuffers(Value scratch, ValueRange buffers);
  void write(Block &block);
  void writeNested(Block &block, function_ref<void()> finish = [] {});
  void writeCall(FuncOp callee, Value scratch, ValueRange buffers);
  void write(BindOp op);
  void write(CallOp op);
  void write(CompileAndExecuteOp op);
  void write(CopyOp op);
  void write(LoadOp op);
  void write(PollOp) { line("poll()"); }
  void write(scf::IndexSwitchOp op);
  void write(scf::WhileOp op);

  ModuleOp module;
  SymbolTable &functions;
  SmallVector<SymbolAttr> symbols = symbolsOf(module);
  Frame frame = {{"scratch"}, std::nullopt};
  DenseMap<Value, Expression> values;
  /// For each open block, the long expressions that have variables.
  SmallVector<llvm::StringMap<Expression>> named = {{}};
  std::string body;
  size_t depth = 1;
  int variables = 0;
  int64_t stackBytes = 0;
  bool usesExtremes = false, hasFailed = false;
};

Expression ScriptWriter::declare(const std::string &value) {
  bool isLocal = ++variables <= kMaxLocals;
  std::string name = formatv(isLocal ? "v{0}" : "spill[{0}]",
                             isLocal ? variables : variables - kMaxLocals);
  line((isLocal ? "local " : "") + name + " = " + value);
  return {name};
}

/// A long expression takes the variable that an open block has for it, or gets
/// one in the innermost.
void ScriptWriter::define(Value value, Expression expression) {
  if (expression.terms.size() > kMaxInlineLength) {
    auto *scope = llvm::find_if(named, [&](const auto &known) {
      return known.contains(expression.terms);
    });
    if (scope == named.end())
      (*--scope)[expression.terms] = declare(expression.terms);
    expression = {scope->at(expression.terms).terms, expression.constant};
  }
  values[value] = std::move(expression);
}

std::optional<Expression> ScriptWriter::computeInteger(Operation *op) {
  auto x = [&](unsigned number) { return atom(op->getOperand(number)); };
  auto call = [&](StringRef name) {
    usesExtremes = true;
    return Expression{formatv("{0}({1}, {2})", name, str(op->getOperand(0)),
                              str(op->getOperand(1)))};
  };
  return TypeSwitch<Operation *, std::optional<Expression>>(op)
      .Case([](arith::ConstantOp op) {
        return Expression{"", cast<IntegerAttr>(op.getValue()).getInt()};
      })
      // A load has extended the sign.
      .Case([&](arith::IndexCastOp op) { return values.at(op.getIn()); })
      .Case([&](arith::AddIOp op) {
        return values.at(op.getLhs()) + values.at(op.getRhs());
      })
      .Case([&](arith::MulIOp) {
        return Expression{x(0) + " * " + x(1), 0, false};
      })
      // A size is divided as unsigned only where nothing is negative.
      .Case<arith::DivUIOp, arith::FloorDivSIOp>(
          [&](auto) { return Expression{x(0) + " // " + x(1), 0, false}; })
      .Case([&](arith::MinSIOp) { return call("min"); })
      .Case([&](arith::MaxSIOp) { return call("max"); })
      .Case([&](arith::SelectOp) {
        return Expression{formatv("({0} and {1} or {2})", x(0), x(1), x(2))};
      })
      .Default(std::nullopt);
}

/// The result of an op that has no effect.
std::optional<Expression> ScriptWriter::compute(Operation *op) {
  if (auto test = dyn_cast<arith::CmpIOp>(op);
      test && test.getPredicate() == arith::CmpIPredicate::eq)
    return Expression{
        formatv("({0} == {1})", str(test.getLhs()), str(test.getRhs()))};
  if (isa<arith::ArithDialect>(op->getDialect())) {
    Type type = op->getResult(0).getType();
    return type.isInteger(64) || type.isIndex() ? computeInteger(op)
                                                : std::nullopt;
  }
  return TypeSwitch<Operation *, std::optional<Expression>>(op)
      .Case([&](ArgumentOp op) {
        return frame.buffers
                   ? (*frame.buffers)[op.getNumber()]
                   : Expression{formatv("buffer[{0}]", op.getNumber())};
      })
      .Case([&](SymbolOp op) {
        return Expression{field("size", symbols[op.getNumber()].getName())};
      })
      .Case([&](ScratchOp op) {
        return (op.getOnDevice() ? Expression{"device_scratch"}
                                 : frame.scratch) +
               values.at(op.getOffset());
      })
      .Case([&](StackOp op) {
        int64_t bytes = llvm::alignToPowerOf2(
            op.getCount() * bytesPerElement(op.getElement()),
            plan::kStackAlignment);
        return Expression{"stack",
                          std::exchange(stackBytes, stackBytes + bytes)};
      })
      .Case([&](DataOp op) {
        auto segments = module.getOps<SegmentOp>();
        auto segment = functions.lookup<SegmentOp>(op.getSegment());
        return Expression{
            segment.getOnDevice()
                ? "device_data"
                : formatv("data[{0}]",
                          std::distance(segments.begin(),
                                        llvm::find(segments, segment)))
                      .str(),
            op.getOffsetAttr().getInt()};
      })
      .Default(std::nullopt);
}

/// Gives the arguments of a call, and hands on beforehand those beyond its
/// room.
std::string ScriptWriter::passBuffers(Value scratch, ValueRange buffers) {
  auto list = [&](ValueRange part) {
    return llvm::map_to_vector(part, [&](Value x) { return str(x); });
  };
  for (; buffers.size() > kMaxArguments;
       buffers = buffers.drop_front(kMaxArguments))
    line("pass(" + llvm::join(list(buffers.take_front(kMaxArguments)), ", ") +
         ")");
  auto arguments = list(buffers);
  arguments.insert(arguments.begin(), str(scratch));
  return llvm::join(arguments, ", ");
}

void ScriptWriter::write(Block &block) {
  for (Operation &op : block) {
    if (hasFailed || op.hasTrait<OpTrait::IsTerminator>())
      return;
    if (std::optional<Expression> result = compute(&op)) {
      define(op.getResult(0), std::move(*result));
      continue;
    }
    TypeSwitch<Operation *>(&op)
        .Case<BindOp, CallOp, CompileAndExecuteOp, CopyOp, LoadOp, PollOp,
              scf::IndexSwitchOp, scf::WhileOp>([&](auto op) { write(op); })
        .Default([&](Operation *op) {
          refuse(op, "this " + op->getName().getStringRef() +
                         " has no form in Lua");
        });
  }
}

/// `finish` writes what follows the block at the same depth.
void ScriptWriter::writeNested(Block &block, function_ref<void()> finish) {
  if (++depth > kMaxDepth)
    refuse(block.getParentOp(),
           "loops and branches nest over " + Twine(kMaxDepth) +
               " deep here, which Lua cannot read; use the native host");
  named.emplace_back();
  write(block);
  if (!hasFailed)
    finish();
  named.pop_back();
  --depth;
}

void ScriptWriter::writeCall(FuncOp callee, Value scratch, ValueRange buffers) {
  Frame caller = std::exchange(
      frame, {values.at(scratch), llvm::map_to_vector(buffers, [&](Value x) {
                return values.at(x);
              })});
  line(comment(callee.getSymName().str()));
  write(*callee.getBody());
  frame = std::move(caller);
}

void ScriptWriter::write(BindOp op) {
  line(formatv("{0} = bind({1}, {2})",
               field("size", symbols[op.getNumber()].getName()), op.getNumber(),
               str(op.getValue())));
}

void ScriptWriter::write(CallOp op) {
  if (auto callee = functions.lookup<FuncOp>(op.getCallee()))
    return writeCall(callee, op.getScratch(), op.getBuffers());
  std::string arguments = passBuffers(op.getScratch(), op.getBuffers());
  std::string source = stablehlo::describeLine(op.getLoc());
  line(field("kernel", op.getCallee()) + "(" + arguments + ")" +
       (source.empty() ? "" : " " + comment(source)));
}

void ScriptWriter::write(CompileAndExecuteOp op) {
  std::string arguments = passBuffers(op.getScratch(), op.getBuffers());
  line(formatv("if not run_specialized({0}, {1}) then", addCluster(op),
               arguments));
  Block nothing;
  writeNested(nothing, [&] {
    writeCall(functions.lookup<FuncOp>(op.getGeneral()), op.getScratch(),
              op.getBuffers());
  });
  line("end");
}

void ScriptWriter::write(CopyOp op) {
  constexpr const char *kNames[2][2] = {{"copy", "upload"},
                                        {"download", "copy_on_device"}};
  line(formatv("{0}({1}, {2}, {3})",
               kNames[op.getFromDevice()][op.getToDevice()],
               str(op.getTarget()), str(op.getSource()), str(op.getBytes())));
}

void ScriptWriter::write(LoadOp op) {
  values[op] =
      declare(op.getType().isInteger(1)
                  ? formatv("read({0}, 1) ~= 0", str(op.getSource())).str()
                  : formatv("read({0}, {1})", str(op.getSource()),
                            bytesPerElement(op.getType()))
                        .str());
}

void ScriptWriter::write(scf::IndexSwitchOp op) {
  for (auto [number, value] : llvm::enumerate(op.getCases())) {
    line(formatv("{0} {1} == {2} then", number == 0 ? "if" : "elseif",
                 str(op.getArg()), value));
    writeNested(op.getCaseBlock(number));
  }
  line(op.getCases().empty() ? "do" : "else");
  writeNested(op.getDefaultBlock());
  line("end");
}

/// It carries only pairs of addresses, which change places at each trip.
void ScriptWriter::write(scf::WhileOp op) {
  SmallVector<std::string> carried;
  for (auto [initial, before, after, result] :
       llvm::zip(op.getInits(), op.getBeforeArguments(), op.getAfterArguments(),
                 op.getResults())) {
    Expression variable = declare(str(initial));
    for (Value value : {Value(before), Value(after), Value(result)})
      values[value] = variable;
    carried.push_back(variable.terms);
  }
  line("while true do");
  writeNested(*op.getBeforeBody(), [&] {
    line("if not " + atom(op.getConditionOp().getCondition()) +
         " then break end");
    write(*op.getAfterBody());
    for (size_t pair = 0; pair + 1 < carried.size(); pair += 2)
      line(formatv("{0}, {1} = {1}, {0}", carried[pair], carried[pair + 1]));
  });
  line("end");
}

LogicalResult ScriptWriter::run(ExportOp entry) {
  write(*functions.lookup<FuncOp>(entry.getFunction()).getBody());
  if (hasFailed)
    return failure();
  std::string head;
  if (variables > kMaxLocals)
    head += "local spill = {}\n";
  if (usesExtremes)
    head += "local function min(a, b) return a < b and a or b end\n"
            "local function max(a, b) return a > b and a or b end\n";
  head += "function run(buffer, size, scratch, device_scratch, device_data)\n";
  auto builder = OpBuilder::atBlockEnd(module.getBody());
  ScriptOp::create(builder, entry.getLoc(), entry.getFunction(), stackBytes,
                   head + body + "end\n");
  return success();
}

struct ToLuaPass : impl::ToLuaPassBase<ToLuaPass> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    SymbolTable functions(module);
    for (auto entry : llvm::to_vector(module.getOps<ExportOp>()))
      if (failed(ScriptWriter(module, functions).run(entry)))
        return signalPassFailure();
    for (auto function : llvm::to_vector(module.getOps<FuncOp>()))
      function->erase();
  }
};

} // namespace
} // namespace plait::executor
