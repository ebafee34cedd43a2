#include "StableHLO/Distribute/Transfers.h"

#include "StableHLO/Builders/Builders.h"
#include "StableHLO/IR/CustomCalls.h"

#include <bit>

using namespace mlir;

namespace plait::stablehlo {

using Options = std::array<int64_t, sizeof(Transfer) / sizeof(int64_t)>;

LibraryCallOp createTransfer(ImplicitLocOpBuilder &b, StringRef function,
                             const Transfer &transfer, ValueRange operands,
                             TypeRange results) {
  SmallVector<Value> inputs(operands);
  SmallVector<Type> types(results);
  inputs.push_back(createZero(b, b.getLoc(), b.getI1Type()));
  types.push_back(inputs.back().getType());
  auto call = LibraryCallOp::create(b, types, function, inputs,
                                    std::bit_cast<Options>(transfer));
  call->setAttr(kHasEffect, b.getUnitAttr());
  return call;
}

std::optional<Transfer> asTransfer(Operation *op) {
  auto call = dyn_cast<LibraryCallOp>(op);
  if (!call || call.getFunction() != format::kRunTransfer ||
      !op->hasAttr(kHasEffect))
    return std::nullopt;
  Options options;
  llvm::copy(call.getOptions(), options.begin());
  return std::bit_cast<Transfer>(options);
}

} // namespace plait::stablehlo
