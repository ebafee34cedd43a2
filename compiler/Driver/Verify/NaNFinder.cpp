#include "Driver/Verify/NaNFinder.h"

#include "Kernels/Indexing.h"

#include <cmath>

using namespace mlir;

namespace plait::verify {

using Kind = Finding::Kind;

/// Such as "result 1 at [0, 3]".
static std::optional<std::string> locateNaN(ArrayRef<Array> arrays,
                                            StringRef role) {
  for (auto [position, array] : llvm::enumerate(arrays))
    for (size_t number : llvm::seq(array.numbers()))
      if (std::isnan(array.get(number)))
        return llvm::formatv("{0} {1} at {2}", role, position,
                             array.describeIndex(number));
  return std::nullopt;
}

/// Marks a value that never leaves the expansion of one op of the source, where
/// a formula may compute a NaN only to choose something else.
constexpr StringLiteral kInner = "verify.inner";

static Module withInnerOpsMarked(ModuleOp expanded) {
  Module marked = expanded.clone();
  marked->walk([](Operation *op) {
    auto isSameOp = [&](Operation *user) {
      return user->getLoc() == op->getLoc() &&
             !user->hasTrait<OpTrait::IsTerminator>();
    };
    if (op->getLoc()->findInstanceOf<FileLineColRange>() && !op->use_empty() &&
        llvm::all_of(op->getUsers(), isSameOp))
      op->setAttr(kInner, UnitAttr::get(op->getContext()));
  });
  return marked;
}

NaNFinder::NaNFinder(ModuleOp expanded, const CompileOptions &options)
    : expanded(expanded), plain(*withInnerOpsMarked(expanded), options) {}

FailureOr<Finding> NaNFinder::find(ArrayRef<Array> arguments) {
  if (std::optional<std::string> place = locateNaN(arguments, "argument"))
    return Finding{Kind::NaN, "the first NaN is in " + *place};

  if (hasLocalSizes(expanded))
    return emitError(expanded.getLoc(), "a NaN cannot be traced through sizes "
                                        "that depend on data");
  Finding finding = {Kind::Nothing, "there is no NaN"};
  FailureOr<Arrays> results =
      plain.observe(arguments, [&](const Launch &launch) {
        func::FuncOp kernel = launch.kernel;
        Operation *op = kernel.front().getTerminator()->getPrevNode();
        // A constant NaN, such as a gather's fill value, may never be chosen.
        if (kernels::isSplat(op) || kernels::isRearrangement(op) ||
            op->hasAttr(kInner))
          return true;
        std::optional<std::string> place = locateNaN(launch.results, "result");
        if (place)
          finding = {Kind::NaN,
                     llvm::formatv("the first NaN comes from {0}, in its {1}",
                                   op->getName().getStringRef(), *place),
                     launch.location};
        return !place;
      });
  if (failed(results))
    return failure();
  std::optional<std::string> place = locateNaN(*results, "result");
  if (finding.kind == Kind::NaN && !place)
    finding.description += "; no NaN reaches the program's results";
  if (finding.kind != Kind::NaN && place)
    return Finding{Kind::NaN, "the NaN in " + *place + " is a constant"};
  return finding;
}

} // namespace plait::verify
