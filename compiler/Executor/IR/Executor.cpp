#include "Executor/IR/Executor.h"

#include "format/CallingConvention.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/DialectImplementation.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

#include "Executor/IR/Dialect.cpp.inc"
#define GET_TYPEDEF_CLASSES
#include "Executor/IR/Types.cpp.inc"
#define GET_OP_CLASSES
#include "Executor/IR/Ops.cpp.inc"

namespace plait::executor {

void ExecutorDialect::initialize() {
  addTypes<BufferType, KeyType>();
  addOperations<
#define GET_OP_LIST
#include "Executor/IR/Ops.cpp.inc"
      >();
}

LogicalResult DataOp::verifySymbolUses(SymbolTableCollection &symbols) {
  if (!symbols.lookupNearestSymbolFrom<SegmentOp>(*this, getSegmentAttr()))
    return emitOpError("names no segment: ") << getSegmentAttr();
  return success();
}

LogicalResult CallOp::verifySymbolUses(SymbolTableCollection &symbols) {
  if (!symbols.lookupNearestSymbolFrom(*this, getCalleeAttr()))
    return emitOpError("names no function: ") << getCalleeAttr();
  return success();
}

LogicalResult SegmentOp::verify() {
  auto fits = [&](int64_t offset, Attribute content) {
    auto data = dyn_cast<ElementsAttr>(content);
    return data && offset >= 0 &&
           offset + bytesOf(data.getType()).constantTerm() <=
               static_cast<int64_t>(getSize());
  };
  if (!llvm::all_of_zip(getOffsets(), getContents(), fits))
    return emitOpError("must have an offset for each tensor, within its ")
           << getSize() << " bytes";
  return success();
}

unsigned symbolNumber(ArrayRef<SymbolAttr> symbols, StringRef name) {
  return std::ranges::find(symbols, name, &SymbolAttr::getName) -
         symbols.begin();
}

int64_t addCluster(CompileAndExecuteOp op) {
  auto module = op->getParentOfType<ModuleOp>();
  int64_t number = llvm::range_size(module.getOps<ClusterOp>());
  auto atEnd = OpBuilder::atBlockEnd(module.getBody());
  ClusterOp::create(atEnd, op.getLoc(), op.getProducer(), op.getMetadata(),
                    op.getIr());
  return number;
}

ElementsAttr keepBytes(MLIRContext *context, std::string bytes) {
  auto owner = std::make_shared<std::string>(std::move(bytes));
  AsmResourceBlob blob(
      ArrayRef(owner->data(), owner->size()), 1, [owner](auto...) {},
      /*dataIsMutable=*/false);
  return DenseResourceElementsAttr::get(
      RankedTensorType::get(std::ssize(*owner), IntegerType::get(context, 8)),
      "bytes", std::move(blob));
}

int64_t roomFor(Type tensor) {
  return llvm::alignToPowerOf2(bytesOf(tensor).constantTerm(),
                               format::kScratchAlignment);
}

int64_t SegmentLayout::append(ElementsAttr data) {
  contents.push_back(data);
  offsets.push_back(size);
  size += roomFor(data.getType());
  return offsets.back();
}

ArrayRef<char> bytesIn(ElementsAttr data, SmallVectorImpl<char> &storage) {
  if (auto resource = dyn_cast<DenseResourceElementsAttr>(data))
    return resource.getData();
  auto dense = cast<DenseElementsAttr>(data);
  storage.clear();
  if (dense.getElementType().isInteger(1)) {
    llvm::append_range(storage, dense.getValues<bool>());
  } else if (dense.isSplat()) {
    for (int64_t left = dense.getNumElements(); left > 0; --left)
      llvm::append_range(storage, dense.getRawData());
  } else {
    return dense.getRawData();
  }
  return storage;
}

} // namespace plait::executor
