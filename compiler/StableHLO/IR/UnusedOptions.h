// An option that names nothing in a program is an error, unless it serves
// another function of the same file.

#pragma once

#include "mlir/IR/BuiltinOps.h"

namespace plait::stablehlo {

/// On a module that is one of several: the message for each such option.
inline constexpr llvm::StringLiteral kUnusedOptions = "plait.unused_options";

/// `key` tells the option from all others.
inline mlir::LogicalResult noteUnusedOption(mlir::ModuleOp module,
                                            const llvm::Twine &key,
                                            const llvm::Twine &message) {
  auto known = module->getAttrOfType<mlir::DictionaryAttr>(kUnusedOptions);
  if (!known)
    return mlir::emitError(module.getLoc(), message);
  mlir::NamedAttrList all(known);
  all.set(key.str(), mlir::StringAttr::get(module.getContext(), message));
  module->setAttr(kUnusedOptions, all.getDictionary(module.getContext()));
  return mlir::success();
}

} // namespace plait::stablehlo
