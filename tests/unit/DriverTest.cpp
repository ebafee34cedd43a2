#include "Driver/Client.h"
#include "Driver/Diagnostics.h"
#include "mlir/AsmParser/AsmParser.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/Threading.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Transforms/Passes.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FileUtilities.h"

#include <csignal>
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <latch>
#include <malloc.h>
#include <thread>

using namespace mlir;
using namespace plait;
using testing::HasSubstr;
using Status = Compilation::Status;

namespace {

constexpr llvm::StringLiteral kProgram = R"(
func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
  %0 = stablehlo.add %x, %x : tensor<4xf32>
  return %0 : tensor<4xf32>
})";

using Action = std::function<LogicalResult(ModuleOp)>;

struct ActionPass : PassWrapper<ActionPass, OperationPass<ModuleOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(ActionPass)

  explicit ActionPass(Action action) : action(std::move(action)) {}
  StringRef getArgument() const override { return "action"; }
  void runOnOperation() override {
    if (failed(action(getOperation())))
      signalPassFailure();
  }

  Action action;
};

/// Its task runs `cse` and then `action`.
class DriverTest : public testing::Test {
protected:
  DriverTest() {
    client.defineTask(
        "test", {[this](OpPassManager &passes, const CompileOptions &) {
                   passes.addPass(createCSEPass());
                   passes.addPass(std::make_unique<ActionPass>(
                       [this](ModuleOp module) { return action(module); }));
                 },
                 [](ArrayRef<executor::Unit>) {
                   return llvm::WritableMemoryBuffer::getNewMemBuffer(1);
                 }});
  }

  void set(StringRef name, StringRef value) {
    llvm::cantFail(options.set(name, value));
  }
  const Task &getTask() {
    return llvm::cantFail(client.getTask("test", options));
  }
  Compilation compile(StringRef program = kProgram) {
    return getTask().run({program, "program.mlir"});
  }
  std::string captureStderr(StringRef program = kProgram) {
    testing::internal::CaptureStderr();
    compile(program);
    return testing::internal::GetCapturedStderr();
  }

  Client client;
  TaskOptions options;
  Action action = [](ModuleOp) { return success(); };
};

TEST_F(DriverTest, OptionsPrintAndParseAsOneString) {
  set("bound", "batch=1..32, length=1..64..512");
  set("bound", "arg0.1=2..3");
  set("target", "CPU,cpu");
  set("cpu", "x86-64-v3");
  set("custom-call", "mine");
  set("entry", "my step");
  set("opt-level", "0");
  std::string text = toString(options.compile);
  EXPECT_EQ(text, "bound={batch=1..32,length=1..64..512,arg0.1=2..3} "
                  "build-engines=false "
                  "cpu={x86-64-v3} custom-call={mine} device-arrays=false "
                  "entry={my step} flush-subnormals=false "
                  "force-default-slice-in-bounds=false host=native input=any "
                  "keep-device-ir=false keep-launches=false "
                  "keep-tokens=false memory-limit= opt-level=0 plant-fault= "
                  "prefer-target=false specialize=false   target={cpu,cpu} "
                  "tensorrt-precision=exact tensorrt-workspace=");

  auto parsed = CompileOptions::createFromString(text);
  ASSERT_TRUE(parsed);
  EXPECT_EQ(toString(*parsed), text);
  EXPECT_EQ(parsed->optLevel, OptLevel::O0);
  EXPECT_EQ(parsed->targets.size(), 2U);
}

TEST_F(DriverTest, DefaultOptionsSurvivePrinting) {
  auto parsed = CompileOptions::createFromString(toString(options.compile));
  ASSERT_TRUE(parsed);
  EXPECT_EQ(parsed->entry, "");
  EXPECT_EQ(parsed->optLevel, OptLevel::O2);
  EXPECT_EQ(parsed->host, Host::Native);
  EXPECT_TRUE(parsed->targets.empty());
}

TEST_F(DriverTest, ReadsBytesInAnyUnit) {
  auto bytesIn = [&](StringRef text) {
    set("memory-limit", text);
    return llvm::expectedToOptional(parseBytes(options.compile.memoryLimit));
  };
  EXPECT_EQ(bytesIn("4096"), 4096);
  EXPECT_EQ(bytesIn("7 B"), 7);
  EXPECT_EQ(bytesIn("2k"), 2048);
  EXPECT_EQ(bytesIn("256MiB"), 256 << 20);
  EXPECT_EQ(bytesIn("1.5GB"), 1'500'000'000);
  EXPECT_EQ(bytesIn("99999999999TiB"), int64_t{1} << 62);
  for (StringRef text : {"1iB", "MiB", "-1", "1.2.3", "1 PB"})
    EXPECT_EQ(bytesIn(text), std::nullopt) << text.str();
}

TEST_F(DriverTest, CachesTasksByOptions) {
  const Task *plain = &getTask();
  EXPECT_EQ(&getTask(), plain);
  set("opt-level", "1");
  const Task *quick = &getTask();
  EXPECT_NE(quick, plain);
  set("timing", "true");
  EXPECT_NE(&getTask(), quick);
  set("timing", "false");
  set("opt-level", "2");
  EXPECT_EQ(&getTask(), plain);
}

TEST_F(DriverTest, NamesAnUnknownTask) {
  EXPECT_THAT(llvm::toString(client.getTask("tset", options).takeError()),
              HasSubstr("unknown task 'tset'"));
}

TEST_F(DriverTest, ThreadsRunOneTaskAtOnce) {
  // Neither thread can finish until the other is inside the same pass.
  std::latch bothInside(2);
  action = [&](ModuleOp) {
    bothInside.arrive_and_wait();
    return success();
  };
  std::jthread other([&] { EXPECT_EQ(compile().status, Status::Ok); });
  EXPECT_EQ(compile().status, Status::Ok);
}

TEST_F(DriverTest, KeepsNothingOfAProgram) {
  constexpr size_t kWeightBytes = 1 << 20;
  action = [next = 'a'](ModuleOp module) mutable {
    // The context keeps each distinct attribute for as long as it lives.
    StringAttr::get(module.getContext(), std::string(kWeightBytes, next++));
    return success();
  };
  auto bytesInUse = [] {
    struct mallinfo2 heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
  };
  compile();
  size_t before = bytesInUse();
  for (int i = 0; i < 10; ++i)
    compile();
  EXPECT_LT(bytesInUse(), before + kWeightBytes);
}

TEST_F(DriverTest, PrintsIROncePerRunAndOnlyWhereAsked) {
  set("print-ir-after", "cse");
  for (int run = 0; run < 2; ++run) {
    std::string dump = captureStderr();
    EXPECT_EQ(StringRef(dump).count("IR Dump"), 1U);
    EXPECT_THAT(dump, HasSubstr("IR Dump After CSE"));
  }
  set("print-ir-before", "all");
  EXPECT_EQ(StringRef(captureStderr()).count("IR Dump Before"), 2U);

  testing::internal::CaptureStderr();
  llvm::cantFail(client.getTask("test", TaskOptions())).run({kProgram, "p"});
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
}

TEST_F(DriverTest, ElidesLargeConstants) {
  set("print-ir-before", "cse");
  std::string dump =
      captureStderr("func.func @main() -> tensor<4096xi8> {\n"
                    "  %0 = stablehlo.constant dense<\"0x01" +
                    std::string(2 * 4095, '0') + "\"> : tensor<4096xi8>\n" +
                    "  return %0 : tensor<4096xi8>\n}");
  EXPECT_THAT(dump, HasSubstr("stablehlo.constant"));
  EXPECT_LT(dump.size(), 1000U);
}

TEST_F(DriverTest, TimesEachStageOnce) {
  set("timing", "true");
  captureStderr();
  std::string report = captureStderr();
  for (StringRef stage : {"Import", "CSE", "Write"})
    EXPECT_EQ(StringRef(report).count(stage), 1U) << report;
}

TEST_F(DriverTest, AnErrorRefusesTheProgram) {
  action = [](ModuleOp module) -> LogicalResult {
    return module.getBody()->front().emitError("too fancy");
  };
  Compilation result = compile();
  EXPECT_EQ(result.status, Status::Refused);
  EXPECT_EQ(result.diagnostics, "program.mlir:2:1: error: too fancy\n");
  EXPECT_FALSE(result.output);
}

TEST_F(DriverTest, ABugIsNamedAndTheProcessLivesOn) {
  std::pair<Action, const char *> bugs[] = {
      {[](ModuleOp) { return success(raise(SIGSEGV)); }, "Segmentation fault"},
      {[](ModuleOp) -> LogicalResult {
         llvm::report_fatal_error("cannot select", /*gen_crash_diag=*/false);
       },
       "cannot select"},
      {[](ModuleOp module) {
         parallelFor(module.getContext(), 0, 4, [](size_t) { raise(SIGILL); });
         return success();
       },
       "Illegal instruction"},
      {[](ModuleOp module) {
         module.walk([](func::ReturnOp op) { op->setOperands({}); });
         return success();
       },
       "pass 'action' left invalid IR"},
      {[](ModuleOp) { return failure(); }, "compiling failed without an error"},
  };
  for (const auto &[bug, cause] : bugs) {
    action = bug;
    Compilation result = compile();
    EXPECT_EQ(result.status, Status::Bug) << cause;
    EXPECT_THAT(result.diagnostics,
                HasSubstr(std::string("a bug in Plait: ") + cause));
    EXPECT_FALSE(result.output);
  }
  action = [](ModuleOp) { return success(); };
  EXPECT_EQ(compile().status, Status::Ok);
}

TEST_F(DriverTest, PassesRunWhereNoFurtherThreadCanStart) {
  std::atomic<size_t> total = 0;
  action = [&](ModuleOp module) {
    pthread_attr_t usual;
    pthread_attr_t impossible;
    pthread_getattr_default_np(&usual);
    pthread_attr_init(&impossible);
    pthread_attr_setstacksize(&impossible, size_t{1} << 60);
    pthread_setattr_default_np(&impossible);
    parallelFor(module.getContext(), 0, 5, [&](size_t i) { total += i; });
    pthread_setattr_default_np(&usual);
    return success();
  };
  EXPECT_EQ(compile().status, Status::Ok);
  EXPECT_EQ(total, 10U);
}

TEST_F(DriverTest, WritesAReproducerOnlyForABug) {
  SmallString<128> path;
  llvm::sys::fs::createUniquePath("plait-%%%%%%%%.mlir", path, true);
  llvm::FileRemover remover(path);
  set("crash-reproducer", path);

  EXPECT_EQ(compile("nonsense").status, Status::Refused);
  EXPECT_FALSE(llvm::sys::fs::exists(path));

  action = [](ModuleOp) -> LogicalResult { std::abort(); };
  EXPECT_THAT(compile().diagnostics,
              HasSubstr(("plait-opt --run-reproducer " + path).str()));
  auto reproducer = llvm::MemoryBuffer::getFile(path);
  ASSERT_TRUE(reproducer);
  std::string text = (*reproducer)->getBuffer().str();
  EXPECT_THAT(text, HasSubstr("stablehlo.add"));
  EXPECT_THAT(text, HasSubstr("builtin.module(cse,action)"));

  set("crash-reproducer", (path + "/below-a-file").str());
  EXPECT_THAT(compile().diagnostics, HasSubstr("cannot write the reproducer"));
}

std::string formatErrorAt(StringRef location, StringRef message = "oops") {
  MLIRContext context;
  Diagnostic diagnostic(cast<LocationAttr>(parseAttribute(location, &context)),
                        DiagnosticSeverity::Error);
  return formatDiagnostic(diagnostic << message);
}

TEST(DiagnosticsTest, ShowsTheInnermostPlaceInTheUsersCode) {
  EXPECT_EQ(formatErrorAt(R"(loc("jit(f)/sort"(callsite(
                "Dense"("/lib/site-packages/flax/linear.py":9:1) at callsite(
                "layer"("model.py":7:11 to :30) at "main"("run.py":3:0))))))"),
            "model.py:7:11: error: oops\n");
  EXPECT_EQ(formatErrorAt(R"(loc(fused["x", "/site-packages/a.py":1:2]))"),
            "/site-packages/a.py:1:2: error: oops\n");
  EXPECT_EQ(formatErrorAt(R"(loc("model.bin":0:0))"),
            "model.bin: error: oops\n");
  EXPECT_EQ(formatErrorAt(R"(loc("x"))"), "error: oops\n");
}

TEST(DiagnosticsTest, CutsAHugeMessageShort) {
  EXPECT_LT(formatErrorAt("loc(unknown)", std::string(1 << 20, '7')).size(),
            3000U);
}

} // namespace
