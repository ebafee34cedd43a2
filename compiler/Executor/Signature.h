#pragma once

#include "Executor/Tables.h"

#include <map>

namespace plait::executor {

/// Fills in what the runtime needs to check a call and to size its results.
class SignatureWriter {
public:
  SignatureWriter(ExportOp entry, format::FunctionT &function);

  /// Counts one body of the function towards its most scratch, and returns the
  /// number of that body's size.
  uint32_t addScratch(ExportOp body);
  /// The number of a size among the function's.
  uint32_t node(const Size &size);

private:
  uint32_t node(format::SizeKind kind, int64_t a, int64_t b = 0);
  uint32_t node(const Atom &atom);
  std::unique_ptr<format::TensorT> tensor(mlir::Type type,
                                          llvm::StringRef name);
  void addSymbolsAndConstraints(ExportOp entry);
  void addResults(ExportOp entry);

  llvm::SmallVector<SymbolAttr> symbols;
  format::FunctionT &function;
  std::map<std::tuple<format::SizeKind, int64_t, int64_t>, uint32_t> nodes;
};

} // namespace plait::executor
