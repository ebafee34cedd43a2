#include "Kernels/Emit/Memory.h"

#include "format/CallingConvention.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;

namespace plait::kernels {

constexpr unsigned kUnaligned = 1;

/// One address for a scalar offset, and a vector of them for a vector.
static Value offsetBy(ImplicitLocOpBuilder &b, const Buffer &buffer,
                      Value offset) {
  Type type = buffer.address.getType();
  if (auto lanes = dyn_cast<VectorType>(offset.getType()))
    type = VectorType::get(lanes.getShape(), type);
  return LLVM::GEPOp::create(b, type, buffer.type, buffer.address, offset);
}

Value addressOf(LoopNest &nest, const Buffer &buffer, const Size &offset) {
  return offsetBy(nest.builder(), buffer, nest.valueOf(offset));
}

Buffer advance(LoopNest &nest, const Buffer &buffer, const Size &offset) {
  return {addressOf(nest, buffer, offset), buffer.type};
}

void prefetch(LoopNest &nest, const Buffer &buffer, const Size &offset) {
  LLVM::Prefetch::create(nest.builder(), addressOf(nest, buffer, offset),
                         /*rw=*/0, /*hint=*/2, /*cache=*/1);
}

static Value allLanes(LoopNest &nest) {
  return nest.splat(arith::ConstantIntOp::create(nest.builder(), 1, 1));
}

Value load(LoopNest &nest, const Buffer &buffer, const Size &offset) {
  ImplicitLocOpBuilder &b = nest.builder();
  if (!nest.isVarying(offset))
    return LLVM::LoadOp::create(b, buffer.type, addressOf(nest, buffer, offset),
                                kUnaligned);

  auto type = VectorType::get(nest.width(), buffer.type);
  std::optional<std::pair<Size, Size>> line = nest.splitAlongLanes(offset);
  if (line && line->second == 1) {
    Value address = addressOf(nest, buffer, line->first);
    if (!nest.mask())
      return LLVM::LoadOp::create(b, type, address, kUnaligned);
    return LLVM::MaskedLoadOp::create(b, type, address, nest.mask(),
                                      Number::zero(b, type), kUnaligned);
  }
  if (std::optional<int64_t> active = nest.leadingLanes(); line && active) {
    auto lanes = llvm::map_to_vector(llvm::seq(*active), [&](int64_t n) {
      return load(nest, buffer, line->first + line->second * n);
    });
    lanes.resize(nest.width(), Number::zero(b, buffer.type));
    return vector::FromElementsOp::create(b, type, lanes);
  }

  // Inactive lanes read the first element, which exists since some lane is
  // active. A masked gather would branch for each lane on most processors.
  Value offsets = nest.valueOf(offset);
  if (nest.mask())
    offsets = arith::SelectOp::create(b, nest.mask(), offsets,
                                      Number::zero(b, offsets.getType()));
  Value addresses = offsetBy(b, buffer, offsets), all = allLanes(nest);
  Value zeros = Number::zero(b, type);
  return LLVM::masked_gather::create(b, type, addresses, all, zeros,
                                     kUnaligned);
}

static Value concatenate(ImplicitLocOpBuilder &b, ArrayRef<Value> parts) {
  if (parts.size() == 1)
    return parts.front();
  Value first = concatenate(b, parts.take_front(parts.size() / 2));
  Value second = concatenate(b, parts.drop_front(parts.size() / 2));
  int64_t half = cast<VectorType>(first.getType()).getNumElements();
  return vector::ShuffleOp::create(b, first, second,
                                   llvm::to_vector(llvm::seq(2 * half)));
}

Values loadQuads(LoopNest &nest, const Buffer &buffer, const Size &offset) {
  ImplicitLocOpBuilder &b = nest.builder();
  std::optional<std::pair<Size, Size>> line = nest.splitAlongLanes(offset);
  int64_t width = nest.width();
  if (!line || nest.mask() || width < kQuad)
    return {};
  // Quad q of rows[r] belongs to lane 4q + r.
  SmallVector<Value> rows;
  for (int64_t row : llvm::seq(kQuad)) {
    SmallVector<Value> quads;
    for (int64_t lane = row; lane < width; lane += kQuad)
      quads.push_back(LLVM::LoadOp::create(
          b, VectorType::get(kQuad, buffer.type),
          addressOf(nest, buffer, line->first + line->second * lane),
          kUnaligned));
    rows.push_back(concatenate(b, quads));
  }
  // In each quad, 0 to 3 pick from `x` and 4 to 7 from `y`.
  auto mix = [&](Value x, Value y, std::array<int64_t, kQuad> picks) -> Value {
    SmallVector<int64_t> mask;
    for (int64_t first = 0; first < width; first += kQuad)
      for (int64_t pick : picks)
        mask.push_back(pick / kQuad * width + first + pick % kQuad);
    return vector::ShuffleOp::create(b, x, y, mask);
  };
  Values columns;
  for (int64_t c : {0, 2}) {
    Value upper = mix(rows[0], rows[1], {c, c + 4, c + 1, c + 5});
    Value lower = mix(rows[2], rows[3], {c, c + 4, c + 1, c + 5});
    columns.push_back(mix(upper, lower, {0, 1, 4, 5}));
    columns.push_back(mix(upper, lower, {2, 3, 6, 7}));
  }
  return columns;
}

void store(LoopNest &nest, const Buffer &buffer, const Size &offset,
           Value value) {
  ImplicitLocOpBuilder &b = nest.builder();
  if (!nest.isVarying(offset) && !isa<VectorType>(value.getType())) {
    LLVM::StoreOp::create(b, value, addressOf(nest, buffer, offset),
                          kUnaligned);
    return;
  }
  value = nest.splat(value);
  std::optional<std::pair<Size, Size>> line = nest.splitAlongLanes(offset);
  if (!line || line->second != 1) {
    LLVM::masked_scatter::create(
        b, value, offsetBy(b, buffer, nest.splat(nest.valueOf(offset))),
        nest.mask() ? nest.mask() : allLanes(nest), kUnaligned);
    return;
  }
  Value address = addressOf(nest, buffer, line->first);
  if (nest.mask())
    LLVM::MaskedStoreOp::create(b, value, address, nest.mask(), kUnaligned);
  else
    LLVM::StoreOp::create(b, value, address, kUnaligned);
}

Buffer allocateOnStack(ImplicitLocOpBuilder &b, Type type, int64_t count) {
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToStart(
      &b.getBlock()->getParent()->getParentOfType<LLVM::LLVMFuncOp>().front());
  return {LLVM::AllocaOp::create(b, b.getType<LLVM::LLVMPointerType>(), type,
                                 arith::ConstantIntOp::create(b, count, 64),
                                 format::kScratchAlignment),
          type};
}

} // namespace plait::kernels
