#include "Kernels/Kernel.h"

#include "llvm/ADT/StringExtras.h"

using namespace mlir;

namespace plait::kernels {

bool needsStoredOperands(Operation *op) {
  return op->hasTrait<Anchor>() || isa<stablehlo::LibraryCallOp>(op);
}

Operation *rootOf(func::FuncOp kernel) {
  return kernel.front().getTerminator()->getOperand(0).getDefiningOp();
}

Operation *anchorOf(func::FuncOp kernel) {
  for (Operation &op : kernel.front())
    if (op.hasTrait<Anchor>())
      return &op;
  return nullptr;
}

bool hasBatchLast(func::FuncOp kernel, size_t buffer) {
  auto numbers = kernel->getAttrOfType<DenseI64ArrayAttr>(kBatchLast);
  return numbers &&
         llvm::is_contained(numbers.asArrayRef(), static_cast<int64_t>(buffer));
}

Size offsetIn(func::FuncOp kernel, size_t buffer, ArrayRef<Size> index) {
  size_t arguments = kernel.getNumArguments();
  Shape shape =
      shapeOf(buffer < arguments ? kernel.getArgumentTypes()[buffer]
                                 : kernel.getResultTypes()[buffer - arguments]);
  if (!hasBatchLast(kernel, buffer))
    return linearize(index, shape);
  return linearize(index.drop_front(), ArrayRef(shape).drop_front()) *
             shape[0] +
         index[0];
}

void addKernel(SymbolTable &symbols, func::FuncOp kernel, StringRef kind) {
  if (kind.empty())
    kind = kernel.getName().rtrim("0123456789");
  unsigned number = 0;
  kernel.getName().drop_while(llvm::isAlpha).getAsInteger(10, number);
  while (symbols.lookup((kind + Twine(number)).str()))
    ++number;
  kernel.setName((kind + Twine(number)).str());
  symbols.insert(kernel);
}

SmallVector<Location> locationsIn(func::FuncOp kernel, Location call) {
  if (auto own = dyn_cast<FusedLocWith<ArrayAttr>>(call))
    return llvm::to_vector_of<Location>(
        own.getMetadata().getAsRange<LocationAttr>());
  return llvm::map_to_vector(kernel.front(),
                             [](Operation &op) { return op.getLoc(); });
}

Location locationOfCall(Location root, ArrayRef<Location> ops) {
  Builder builder(root.getContext());
  return builder.getFusedLoc(
      root, builder.getArrayAttr(llvm::to_vector_of<Attribute>(ops)));
}

} // namespace plait::kernels
