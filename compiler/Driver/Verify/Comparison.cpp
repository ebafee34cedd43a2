#include "Driver/Verify/Comparison.h"

#include "Driver/Verify/SizeValues.h"
#include "StableHLO/IR/Ops.h"

using namespace mlir;

namespace plait::verify {

using Kind = Finding::Kind;

Comparison::Comparison(Module expanded, const Levels &levels)
    : optimized(*expanded, levels.optimized), plain(*expanded, levels.plain),
      optimizedInF64(*expanded, levels.optimized, Build::Floats::F64),
      plainInF64(*expanded, levels.plain, Build::Floats::F64),
      expanded(std::move(expanded)), levels(levels) {
  auto stop = [](stablehlo::WhileOp) { return WalkResult::interrupt(); };
  if (this->expanded->walk(stop).wasInterrupted())
    launching.emplace(*this->expanded, levels.launching);
}

std::unique_ptr<Comparison> Comparison::create(ModuleOp sized,
                                               const Levels &levels) {
  Module expanded = sized.clone();
  if (failed(
          runStages(*expanded, Stage::Expand, Stage::Expand, levels.optimized)))
    return nullptr;
  return std::unique_ptr<Comparison>(
      new Comparison(std::move(expanded), levels));
}

FailureOr<Finding> Comparison::judgeLaunch(const Launch &launch) {
  if (!plainKernels) {
    plainKernels.emplace(observed().kernels(), levels.plain);
    plainKernelsInF64.emplace(observed().kernels(), levels.plain,
                              Build::Floats::F64);
  }
  auto calling = [&](Build &build) {
    return
        [&](ArrayRef<Array> given) { return build.call(given, launch.number); };
  };
  FailureOr<Finding> finding = judge(
      launch.results, launch.arguments,
      {launch.kernel, calling(*plainKernels), calling(*plainKernelsInF64)});
  if (failed(finding) || finding->kind != Kind::Fault)
    return finding;
  return Finding{Kind::Fault,
                 "kernel " + launch.name +
                     " is the first that differs: " + finding->description,
                 launch.location};
}

FailureOr<Finding> Comparison::judgeResults(ArrayRef<Array> results,
                                            ArrayRef<Array> arguments) {
  // Plain loops are slow, so their results for `arguments` are kept.
  auto remembering = [&](Build &build) {
    return [&, known = FailureOr<Arrays>()](ArrayRef<Array> given) mutable {
      if (given.data() != arguments.data())
        return build.call(given);
      if (failed(known))
        known = build.call(given);
      return known;
    };
  };
  auto asWritten = remembering(plain), inF64 = remembering(plainInF64);
  // Each kernel is right, so either the program amplifies their rounding, or
  // something else is wrong. Only the latter also happens in f64.
  auto wide = [&](ArrayRef<Array> given) { return optimizedInF64.call(given); };
  FailureOr<Finding> finding =
      judge(results, arguments, {*expanded, asWritten, inF64, wide});
  if (failed(finding))
    return failure();
  if (finding->kind == Kind::Nothing)
    return Finding{Kind::Nothing, "the results are identical"};
  if (finding->kind == Kind::Fault)
    return Finding{Kind::Fault, "no kernel differs, so the fault lies in "
                                "simplification, weights or buffers: " +
                                    finding->description};
  FailureOr<Arrays> exact = inF64(arguments);
  if (failed(exact))
    return failure();
  return Finding{
      Kind::Rounding,
      llvm::formatv("the results differ by rounding: from f64 by at most "
                    "{0:e1}, and unoptimized by {1:e1}",
                    largestDistance(results, *exact),
                    largestDistance(*asWritten(arguments), *exact))};
}

FailureOr<Finding> Comparison::compare(ArrayRef<Array> arguments) {
  if (hasLocalSizes(*expanded)) {
    FailureOr<Arrays> results = optimized.call(arguments);
    if (failed(results))
      return failure();
    return judgeResults(*results, arguments);
  }
  FailureOr<Finding> last = Finding();
  auto isRight = [&] { return succeeded(last) && last->kind != Kind::Fault; };
  FailureOr<Arrays> results =
      observed().observe(arguments, [&](const Launch &launch) {
        last = judgeLaunch(launch);
        return isRight();
      });
  if (!isRight())
    return last;
  if (launching && succeeded(results))
    results = optimized.call(arguments);
  if (failed(results))
    return failure();
  return judgeResults(*results, arguments);
}

} // namespace plait::verify
