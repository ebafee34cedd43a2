// Partitioning with a backend that only this file knows.

#include "Driver/Registration.h"
#include "Plan/Transforms/Passes.h"
#include "StableHLO/IR/Ops.h"
#include "mlir/IR/DialectImplementation.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Pass/PassManager.h"
#include "llvm/Support/FormatVariadic.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <random>

using namespace mlir;
using namespace plait;
using namespace plait::stablehlo;
using testing::ElementsAre;
using testing::IsEmpty;

namespace {

/// Replaces an op of one operand by a chain of others, whatever they mean.
template <typename From, typename... To>
struct Replace : OpRewritePattern<From> {
  explicit Replace(MLIRContext *context)
      : OpRewritePattern<From>(context, 1, {To::getOperationName()...}) {}

  LogicalResult matchAndRewrite(From op,
                                PatternRewriter &rewriter) const override {
    Value value = op->getOperand(0);
    ((value = To::create(rewriter, op.getLoc(), TypeRange(value.getType()),
                         ValueRange(value))),
     ...);
    rewriter.replaceOp(op, value);
    return success();
  }
};

/// A device that only adds, negates and takes square roots.
struct ToyBackend : Attribute::AttrBase<ToyBackend, Attribute, AttributeStorage,
                                        plan::Backend::Trait> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(ToyBackend)
  using Base::Base;
  // NOLINTNEXTLINE(readability-identifier-naming): MLIR looks for this name.
  static constexpr StringLiteral name = "toy.backend";

  static bool accepts(plan::InputKind) { return true; }
  static plan::Space getSpace() { return plan::Space::Device; }
  static StringRef findObstacle(Operation *op, const Ranges &) {
    if (isa<SqrtOp>(op) && !getElementTypeOrSelf(op->getResult(0)).isF32())
      return "not f32";
    return isa<AddOp, NegOp, SqrtOp>(op) ? "" : "unknown";
  }
  static void addRewrites(RewritePatternSet &patterns) {
    patterns.add<Replace<TanhOp, ExpOp, NegOp>, Replace<ExpOp, SqrtOp>>(
        patterns.getContext());
    patterns.add<Replace<LogOp, TanhOp>, Replace<LogOp, NegOp>>(
        patterns.getContext());
    patterns.add<Replace<SineOp, CosineOp>, Replace<CosineOp, SineOp>>(
        patterns.getContext());
  }
  static double getCost(Operation *, const Ranges &) { return 0; }
  static bool isRecomputable(Operation *) { return false; }
  static void addPasses(plan::Phase, OpPassManager &) {}
};

struct ToyDialect : Dialect {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(ToyDialect)

  explicit ToyDialect(MLIRContext *context)
      : Dialect(getDialectNamespace(), context, TypeID::get<ToyDialect>()) {
    addAttributes<ToyBackend>();
  }
  static StringRef getDialectNamespace() { return "toy"; }
  Attribute parseAttribute(DialectAsmParser &parser, Type) const override {
    return parser.parseKeyword("backend") ? nullptr
                                          : ToyBackend::get(getContext());
  }
};

class PartitionTest : public testing::Test {
protected:
  PartitionTest() { context->loadDialect<ToyDialect>(); }

  /// MLIR's verifier, after each pass, finds any cycle: it is a use that comes
  /// before its definition.
  void partition(StringRef type, StringRef body, bool prefersDevices = true) {
    module = parseSourceString<ModuleOp>(
        llvm::formatv(
            "!t = tensor<{0}> func.func @main(%v0: !t) -> !t {{ {1} }", type,
            body)
            .str(),
        context.get());
    ASSERT_TRUE(module);
    PassManager passes(context.get());
    passes.addPass(plan::createPartitionPass(
        {"[#toy.backend, #cpu.backend]", prefersDevices}));
    passes.addPass(plan::createCloseClustersPass());
    passes.addPass(plan::createOutlineClustersPass());
    passes.addPass(plan::createLegalizeClustersPass());
    passes.addPass(plan::createInsertTransfersPass());
    ASSERT_TRUE(succeeded(passes.run(*module)));
  }
  void partitionOne(StringRef op, StringRef type = "4xf32") {
    partition(type,
              ("%v1 = stablehlo." + op + " %v0 : !t return %v1 : !t").str());
  }

  std::vector<std::string> opsOn(StringRef backend) {
    std::vector<std::string> names;
    if (Operation *own = module->lookupSymbol(backend))
      own->walk([&](Operation *op) {
        if (op->getNumResults() > 0)
          names.emplace_back(op->getName().stripDialect());
      });
    return names;
  }

  std::unique_ptr<MLIRContext> context = createContext();
  OwningOpRef<ModuleOp> module;
};

TEST_F(PartitionTest, ATestOnTheOpDecides) {
  partitionOne("sqrt");
  EXPECT_THAT(opsOn("toy"), ElementsAre("sqrt"));
  partitionOne("sqrt", "4xf64");
  EXPECT_THAT(opsOn("cpu"), ElementsAre("sqrt"));
}

TEST_F(PartitionTest, AChainOfRewritesMakesAnOpLegal) {
  partitionOne("tanh");
  EXPECT_THAT(opsOn("toy"), ElementsAre("sqrt", "negate"));
}

TEST_F(PartitionTest, AFailedChainLeavesNoTrace) {
  partitionOne("tanh", "4xf64");
  EXPECT_THAT(opsOn("cpu"), ElementsAre("tanh"));
  EXPECT_THAT(opsOn("toy"), IsEmpty());
}

TEST_F(PartitionTest, TheShortestChainWins) {
  partitionOne("log");
  EXPECT_THAT(opsOn("toy"), ElementsAre("negate"));
}

TEST_F(PartitionTest, ACycleOfRewritesEnds) {
  partitionOne("sine");
  EXPECT_THAT(opsOn("cpu"), ElementsAre("sine"));
}

TEST_F(PartitionTest, RandomGraphsGetNoCycleAndEachOperandIsInItsSpace) {
  for (unsigned seed : llvm::seq(200)) {
    std::mt19937 random(seed);
    std::string body;
    constexpr unsigned kOps = 60;
    for (unsigned op : llvm::seq(1U, kOps + 1)) {
      unsigned near = op - 1 - random() % std::min(op, 4U), far = random() % op;
      body += llvm::formatv("%v{0} = stablehlo.{1} %v{2}, %v{3} : !t\n", op,
                            random() % 4 ? "add" : "multiply", near, far);
    }
    body += llvm::formatv("return %v{0} : !t", kOps);
    partition("1000000xf32", body, /*prefersDevices=*/seed % 2);
    module->walk([&](plan::CallOp call) {
      for (Value input : call.getInputs())
        EXPECT_EQ(plan::spaceOf(input), call.getSpace()) << "seed " << seed;
    });
  }
}

} // namespace
