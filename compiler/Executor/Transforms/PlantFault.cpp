#include "Executor/Transforms/Passes.h"

#include "Kernels/Emit/NativeFunction.h"
#include "Plan/IR/Plan.h"
#include "Sizes/SizeArithmetic.h"
#include "format/CallingConvention.h"
#include "mlir/IR/AsmState.h"

using namespace mlir;

namespace plait::executor {

#define GEN_PASS_DEF_PLANTFAULTPASS
#include "Executor/Transforms/Passes.h.inc"

namespace {

/// A bit that no rounding explains: the top of a float's exponent, or else the
/// lowest, which keeps a boolean valid.
struct Flip {
  explicit Flip(Type tensor) {
    Type element = getElementTypeOrSelf(tensor);
    if (auto complex = dyn_cast<ComplexType>(element))
      element = complex.getElementType();
    unsigned bit =
        isa<FloatType>(element) ? element.getIntOrFloatBitWidth() - 2 : 0;
    byte = bit / 8;
    mask = static_cast<char>(1 << bit % 8);
  }

  unsigned byte;
  char mask;
};

void plant(plan::ConstantOp op) {
  SmallVector<char> storage;
  ArrayRef<char> bytes = bytesIn(op.getValue(), storage);
  if (bytes.empty())
    return;
  AsmResourceBlob blob = HeapAsmResourceBlob::allocateAndCopyWithAlign(
      bytes, format::kScratchAlignment);
  Flip flip(op.getType());
  blob.getMutableData()[flip.byte] ^= flip.mask;
  op.setValueAttr(
      DenseResourceElementsAttr::get(op.getType(), "faulty", std::move(blob)));
}

void plant(plan::CallOp call, LLVM::ReturnOp exit) {
  auto kernel = exit->getParentOfType<LLVM::LLVMFuncOp>();
  Value buffers = kernel.getArgument(1), sizes = kernel.getArgument(2);
  Type result = call.getResult(0).getType();
  SmallVector<SymbolAttr> symbols = symbolsOf(call);
  ImplicitLocOpBuilder b(exit.getLoc(), exit);
  Value bytes = emitSize(
      b, bytesOf(result), b.getI64Type(), rangesOf(call), [&](StringRef name) {
        return kernels::loadSize(b, sizes, symbolNumber(symbols, name));
      });
  Value hasElements =
      arith::CmpIOp::create(b, arith::CmpIPredicate::ne, bytes,
                            arith::ConstantIntOp::create(b, 0, 64));
  Value first = kernels::loadPointer(b, buffers, call.getNumOperands());
  b.setInsertionPoint(scf::IfOp::create(b, hasElements).thenYield());

  Flip flip(result);
  Value address =
      LLVM::GEPOp::create(b, buffers.getType(), b.getI8Type(), first,
                          LLVM::GEPArg(static_cast<int32_t>(flip.byte)));
  Value flipped =
      arith::XOrIOp::create(b, LLVM::LoadOp::create(b, b.getI8Type(), address),
                            arith::ConstantIntOp::create(b, flip.mask, 8));
  LLVM::StoreOp::create(b, flipped, address);
}

struct PlantFaultPass : impl::PlantFaultPassBase<PlantFaultPass> {
  using Base::Base;

  void runOnOperation() override {
    if (target == kFaultInWeights) {
      getOperation().walk([](plan::ConstantOp op) { plant(op); });
      return;
    }
    SymbolTableCollection symbols;
    llvm::MapVector<LLVM::LLVMFuncOp, plan::CallOp> calls;
    getOperation().walk([&](plan::CallOp call) {
      auto kernel = call.findCallee<LLVM::LLVMFuncOp>(symbols);
      if (kernel && call.getSpace() == plan::Space::Host &&
          (kernel.getName() == target ||
           kernel.getName().rtrim("0123456789") == target))
        calls.try_emplace(kernel, call);
    });
    for (auto [kernel, call] : calls)
      kernel.walk([&](LLVM::ReturnOp exit) { plant(call, exit); });
  }
};

} // namespace
} // namespace plait::executor
