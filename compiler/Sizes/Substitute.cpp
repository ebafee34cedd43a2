#include "Sizes/Substitute.h"

using namespace mlir;

namespace plait {

void substituteSizes(ModuleOp module, const llvm::StringMap<int64_t> &values) {
  MLIRContext *context = module.getContext();
  auto substitute = [&](const Size &size) {
    return size.substitute([&](StringRef name) -> std::optional<Size> {
      auto found = values.find(name);
      if (found == values.end())
        return std::nullopt;
      return found->second;
    });
  };
  auto substituteAll = [&](ArrayRef<Size> sizes) {
    return llvm::map_to_vector<4>(sizes, substitute);
  };

  AttrTypeReplacer replacer;
  replacer.addReplacement([&](RankedTensorType type) -> Type {
    return hasSizes(type) ? getTensorType(substituteAll(shapeOf(type)),
                                          type.getElementType())
                          : type;
  });
  replacer.addReplacement([&](SizesAttr list) -> Attribute {
    return SizesAttr::get(context, substituteAll(list.getValues()));
  });
  replacer.addReplacement([&](SizeAttr size) -> Attribute {
    return SizeAttr::get(context, substitute(size.getValue()));
  });
  replacer.addReplacement([&](SymbolAttr symbol) -> Attribute {
    auto found = values.find(symbol.getName());
    if (found == values.end())
      return symbol;
    int64_t value = found->second;
    return SymbolAttr::get(context, symbol.getName(), value, value, value,
                           symbol.getArgument(), symbol.getDimension(),
                           symbol.getScale(), symbol.getOffset(),
                           symbol.getOrigin(), symbol.getLimit());
  });
  replacer.recursivelyReplaceElementsIn(module, /*replaceAttrs=*/true,
                                        /*replaceLocs=*/false,
                                        /*replaceTypes=*/true);
}

} // namespace plait
