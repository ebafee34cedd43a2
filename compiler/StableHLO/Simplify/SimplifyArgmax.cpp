// Frameworks write argmax so that it may take its elements in any order.
// Kernels take earlier ones first, so they need not compare positions.

#include "StableHLO/Builders/Bodies.h"
#include "StableHLO/Builders/Tensor.h"
#include "StableHLO/Simplify/Argmax.h"
#include "StableHLO/Simplify/Matchers.h"
#include "StableHLO/Simplify/Simplify.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace plait::stablehlo {

constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();
/// All the ways in which an earlier and a later value can compare.
constexpr std::pair<double, double> kPairs[] = {
    {2, 3}, {3, 2}, {2, 2}, {kNaN, 2}, {2, kNaN}, {kNaN, kNaN}};

/// Whether `op` compares the two values, or else the two positions.
static bool comparesAlike(CompareOp op) {
  auto lhs = dyn_cast<BlockArgument>(op.getLhs());
  auto rhs = dyn_cast<BlockArgument>(op.getRhs());
  return lhs && rhs && lhs.getArgNumber() % 2 == rhs.getArgNumber() % 2 &&
         op.getCompareType() != ComparisonType::TOTALORDER;
}

/// Nothing unless `op` compares, chooses or combines booleans.
static std::optional<double> run(Operation &op, ArrayRef<double> x) {
  if (auto test = dyn_cast<CompareOp>(op); test && comparesAlike(test))
    return compareNumbers(test.getComparisonDirection(), x[0], x[1]);
  if (isa<AndOp, OrOp>(op) &&
      getElementTypeOrSelf(op.getResult(0)).isInteger(1))
    return isa<AndOp>(op) ? std::min(x[0], x[1]) : std::max(x[0], x[1]);
  if (isa<SelectOp>(op))
    return x[0] != 0 ? x[1] : x[2];
  return std::nullopt;
}

/// The results of a body that only compares its arguments and chooses among
/// them, or nothing for any other.
static SmallVector<double> run(Block &body, ArrayRef<double> arguments) {
  DenseMap<Value, double> known;
  for (auto [argument, value] : llvm::zip(body.getArguments(), arguments))
    known[argument] = value;
  for (Operation &op : body) {
    if (!llvm::all_of(op.getOperands(),
                      [&](Value x) { return known.contains(x); }))
      return {};
    auto x = llvm::map_to_vector(op.getOperands(),
                                 [&](Value x) { return known[x]; });
    if (&op == body.getTerminator())
      return llvm::to_vector_of<double>(x);
    std::optional<double> result = run(op, x);
    if (!result)
      return {};
    known[op.getResult(0)] = *result;
  }
  return {};
}

/// Whether `body` keeps the first NaN, or else the first of the best values.
static bool keepsFirst(Block &body, bool wantsLargest) {
  return llvm::all_of(kPairs, [&](std::pair<double, double> pair) {
    auto [earlier, later] = pair;
    bool takesLater = !std::isnan(earlier) &&
                      !(wantsLargest ? later <= earlier : later >= earlier);
    double best = takesLater ? later : earlier;
    SmallVector<double> forward = run(body, {earlier, 0, later, 1});
    return !forward.empty() && forward[1] == takesLater &&
           (forward[0] == best || (std::isnan(forward[0]) && std::isnan(best)));
  });
}

std::optional<bool> directionOfArgmax(ReduceOp op) {
  Block &body = op.getBody().front();
  if (op.getNumResults() != 2 || op.getDimensions().size() != 1 ||
      !isa<FloatType>(getElementTypeOrSelf(op.getResult(0))) ||
      !matchPattern(op.getInitValues()[1], m_Zero()))
    return std::nullopt;
  auto iota = op.getInputs()[1].getDefiningOp<IotaOp>();
  bool wantsLargest = keepsFirst(body, true);
  if (!iota || iota.getIotaDimensionAttr().getInt() != op.getDimensions()[0] ||
      iota.getType().getElementTypeBitWidth() < 32 ||
      (!wantsLargest && !keepsFirst(body, false)))
    return std::nullopt;
  return wantsLargest;
}

static LogicalResult dropPositionTests(ReduceOp op, PatternRewriter &rewriter) {
  Block &body = op.getBody().front();
  std::optional<bool> wantsLargest = directionOfArgmax(op);
  if (!wantsLargest || !op.getResult(0).use_empty() ||
      !llvm::any_of(body.getArgument(1).getUsers(), llvm::IsaPred<CompareOp>))
    return failure();

  ImplicitLocOpBuilder b(op.getLoc(), op);
  auto simpler =
      ReduceOp::create(rewriter, op.getLoc(), op.getResultTypes(),
                       op.getInputs(), op.getInitValues(), op.getDimensions());
  buildBody(b, simpler.getBody(), llvm::to_vector(body.getArgumentTypes()),
            [&](ValueRange x) -> SmallVector<Value> {
              Tensor earlier(b, x[0]), later(b, x[2]);
              Tensor keeps =
                  earlier.isNaN() |
                  (*wantsLargest ? earlier >= later : earlier <= later);
              return {keeps.choose(earlier, later),
                      keeps.choose({b, x[1]}, Tensor(b, x[3]))};
            });
  rewriter.replaceOp(op, simpler);
  return success();
}

void addArgmaxPatterns(RewritePatternSet &patterns) {
  patterns.add(dropPositionTests);
}

} // namespace plait::stablehlo
