#include "Backends/CUDA/Atomics.h"

#include "Kernels/Emit/Conversions.h"
#include "StableHLO/Builders/Bodies.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace plait::kernels;
using namespace plait::stablehlo;

namespace plait::cuda {

constexpr LLVM::AtomicOrdering kRelaxed = LLVM::AtomicOrdering::monotonic;
/// No other device and no host shares the memory.
constexpr StringLiteral kScope = "device";

static Operation *combinerOf(ScatterOp op) {
  return stablehlo::combinerOf(op.getUpdateComputation().front(), 0);
}

bool canScatterAtomically(ScatterOp op) {
  Type element = getElementTypeOrSelf(op.getResult(0));
  return op.getNumResults() == 1 && element.getIntOrFloatBitWidth() >= 32 &&
         isa_and_nonnull<AddOp, AndOp, MaxOp, MinOp, MulOp, OrOp, XorOp>(
             combinerOf(op));
}

/// Tries again until no other thread has come between the read and the write.
static void exchange(Elements &elements, ScatterOp op, Value address,
                     Number update) {
  ImplicitLocOpBuilder &b = update.builder();
  Type bits = b.getIntegerType(update.bits());
  Value first = LLVM::LoadOp::create(
      b, bits, address, /*alignment=*/update.bits() / 8,
      /*isVolatile=*/false, /*isNonTemporal=*/false, /*isInvariant=*/false,
      /*isInvariantGroup=*/false, kRelaxed, kScope);
  scf::WhileOp::create(
      b, bits, first,
      [&](OpBuilder &, Location, ValueRange seen) {
        Number old(b, seen[0]);
        Number next(b, elements.run(op.getUpdateComputation().front(),
                                    {update.isFloat() ? old.asFloat() : old,
                                     update})[0]);
        Number changed = next.isFloat() ? next.asInteger() : next;
        // Most terms of a maximum change nothing, and neither do zeros of a
        // sum.
        Number found(
            b, elements.nest().when(changed.equals(old) ^ 1, {old}, [&] {
              Value outcome = LLVM::AtomicCmpXchgOp::create(
                  b, address, old, changed, kRelaxed, kRelaxed, kScope);
              return Values{LLVM::ExtractValueOp::create(b, outcome, 0)};
            })[0]);
        scf::ConditionOp::create(b, found.equals(old) ^ 1, Value(found));
      },
      [&](OpBuilder &, Location, ValueRange seen) {
        scf::YieldOp::create(b, seen);
      });
}

void updateAtomically(Elements &elements, ScatterOp op, Value address,
                      Value value) {
  ImplicitLocOpBuilder &b = elements.nest().builder();
  Number update(b, value);
  auto add = [&] {
    LLVM::AtomicRMWOp::create(
        b, update.isFloat() ? LLVM::AtomicBinOp::fadd : LLVM::AtomicBinOp::add,
        address, update, kRelaxed, kScope);
  };
  if (!isa<AddOp>(combinerOf(op)))
    return exchange(elements, op, address, update);
  if (!update.element().isF32())
    return add();

  // The instruction for f32 takes subnormal numbers as zero. Beside a term this
  // large they would be rounded away, and the sum cannot be one.
  constexpr double kLarge = 0x1p-100;
  Number isTiny = update.apply<math::AbsFOp>() < kLarge;
  elements.nest().when(isTiny ^ 1, {}, [&] {
    add();
    return Values();
  });
  elements.nest().when(isTiny, {}, [&] {
    exchange(elements, op, address, update);
    return Values();
  });
}

void raiseAtomically(Value address, Number value) {
  LLVM::AtomicRMWOp::create(value.builder(), LLVM::AtomicBinOp::max, address,
                            value, kRelaxed, kScope);
}

} // namespace plait::cuda
