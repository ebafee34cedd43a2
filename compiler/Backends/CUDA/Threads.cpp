#include "Backends/CUDA/Threads.h"

#include "Kernels/Emit/NativeFunction.h"

using namespace mlir;
using namespace plait::kernels;

namespace plait::cuda {

constexpr unsigned kSharedSpace = 3;

static Value int32(ImplicitLocOpBuilder &b, int64_t value) {
  return arith::ConstantIntOp::create(b, value, 32);
}

static Number readRegister(ImplicitLocOpBuilder &b, StringRef name) {
  Value value = callImport(b, ("llvm.nvvm.read.ptx.sreg." + name).str(),
                           b.getI32Type(), {});
  return Number(b, value).cast<arith::ExtUIOp>(b.getI64Type());
}

Threads::Threads(LoopNest &nest, int64_t size)
    : nest(nest), b(nest.builder()), teamSize(size) {
  Number thread = readRegister(b, "tid.x"), block = readRegister(b, "ctaid.x");
  rankInTeam = thread & (size - 1);
  number = size == kBlock
               ? block
               : block * (kBlock / size) + (thread >> llvm::Log2_64(size));
  if (size > 1)
    nest.joinTeam(this);
}

Buffer Threads::share(Type type, int64_t count) {
  auto function =
      b.getBlock()->getParent()->getParentOfType<LLVM::LLVMFuncOp>();
  OpBuilder outside(function);
  auto array = LLVM::GlobalOp::create(
      outside, b.getLoc(), LLVM::LLVMArrayType::get(type, count),
      /*isConstant=*/false, LLVM::Linkage::Internal,
      (function.getName() + "_shared" + Twine(sharedArrays++)).str(),
      Attribute(), /*alignment=*/8, kSharedSpace);
  return {LLVM::AddrSpaceCastOp::create(b, b.getType<LLVM::LLVMPointerType>(),
                                        LLVM::AddressOfOp::create(b, array)),
          type};
}

void Threads::synchronize() {
  callImport(b, "llvm.nvvm.barrier.cta.sync.aligned.all",
             b.getType<LLVM::LLVMVoidType>(), int32(b, 0));
}

Value Threads::shuffle(Value value, int64_t distance) {
  Number x(b, value);
  if (x.isFloat())
    return Number(b, shuffle(x.asInteger(), distance)).asFloat();
  if (x.bits() == 32)
    return callImport(
        b, "llvm.nvvm.shfl.sync.bfly.i32", b.getI32Type(),
        {int32(b, -1), x, int32(b, distance), int32(b, kWarp - 1)});
  if (x.bits() < 32)
    return Number(b, shuffle(x.cast<arith::ExtUIOp>(b.getI32Type()), distance))
        .cast<arith::TruncIOp>(x.element());
  auto half = [&](Number bits) {
    return Number(b,
                  shuffle(bits.cast<arith::TruncIOp>(b.getI32Type()), distance))
        .cast<arith::ExtUIOp>(x.element());
  };
  Number low = half(x);
  return low | (half(x >> 32) << 32);
}

/// Both threads of a pair take the operands in one order, and so agree on every
/// bit.
Values Threads::combineLanes(Values values, int64_t lanes, Combine pair) {
  for (int64_t distance = 1; distance < lanes; distance *= 2) {
    Number isFirst = (Number(b, rankInTeam) & distance).equals(0);
    Values first, second;
    for (Value value : values) {
      Number own(b, value), other(b, shuffle(value, distance));
      first.push_back(isFirst.choose(own, other));
      second.push_back(isFirst.choose(other, own));
    }
    values = pair(first, second);
  }
  return values;
}

Values Threads::combine(Values values, Combine pair) {
  constexpr int64_t kWarps = kBlock / kWarp;
  values = combineLanes(values, kWarp, pair);
  if (teamSize == kWarp)
    return values;
  auto slots = llvm::map_to_vector(
      values, [&](Value value) { return share(value.getType(), kWarps); });
  Number thread(b, rankInTeam);
  nest.when((thread & (kWarp - 1)).equals(0), {}, [&] {
    Size warp = nest.bind(thread >> llvm::Log2_64(kWarp), kWarps);
    for (auto [array, value] : llvm::zip(slots, values))
      store(nest, array, warp, value);
    return Values();
  });
  synchronize();
  Size slot = nest.bind(thread & (kWarps - 1), kWarps);
  for (auto [array, value] : llvm::zip(slots, values))
    value = load(nest, array, slot);
  // A loop may come back and write the slots again.
  synchronize();
  return combineLanes(values, kWarps, pair);
}

} // namespace plait::cuda
