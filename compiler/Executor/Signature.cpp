#include "Executor/Signature.h"

#include "Sizes/Maximum.h"

using namespace mlir;

namespace plait::executor {

using format::SizeKind;

uint32_t SignatureWriter::node(SizeKind kind, int64_t a, int64_t b) {
  auto [found, isNew] = nodes.try_emplace({kind, a, b}, nodes.size());
  if (isNew)
    function.sizes.emplace_back(kind, a, b);
  return found->second;
}

uint32_t SignatureWriter::node(const Atom &atom) {
  if (atom.kind == Atom::Kind::Symbol)
    return node(SizeKind::Symbol, symbolNumber(symbols, atom.name));
  uint32_t lhs = node(atom.lhs), rhs = node(atom.rhs);
  return node(atom.kind == Atom::Kind::FloorDiv ? SizeKind::FloorDiv
              : atom.kind == Atom::Kind::Min    ? SizeKind::Min
                                                : SizeKind::Max,
              lhs, rhs);
}

uint32_t SignatureWriter::node(const Size &size) {
  std::optional<uint32_t> sum;
  if (size.constantTerm() != 0 || size.terms().empty())
    sum = node(SizeKind::Constant, size.constantTerm());
  for (const Size::Term &term : size.terms()) {
    std::optional<uint32_t> product;
    if (term.coefficient != 1)
      product = node(SizeKind::Constant, term.coefficient);
    for (const Size::Factor &atom : term.factors) {
      uint32_t factor = node(*atom);
      product = product ? node(SizeKind::Multiply, *product, factor) : factor;
    }
    sum = sum ? node(SizeKind::Add, *sum, *product) : *product;
  }
  return *sum;
}

std::unique_ptr<format::TensorT> SignatureWriter::tensor(Type type,
                                                         StringRef name) {
  auto tensor = std::make_unique<format::TensorT>();
  tensor->name = name;
  tensor->type = encode(cast<ShapedType>(type).getElementType());
  for (const Size &size : shapeOf(type)) {
    format::DimensionT &dimension = append(tensor->shape);
    dimension.size = node(size);
    dimension.text = size.str();
  }
  return tensor;
}

void SignatureWriter::addSymbolsAndConstraints(ExportOp entry) {
  for (SymbolAttr source : symbols) {
    format::SymbolT &symbol = append(function.symbols);
    symbol.name = source.getName();
    symbol.min = source.getMin();
    symbol.typical = source.getTypical();
    symbol.max = source.getMax();
    symbol.argument = source.getArgument();
    symbol.dimension = source.getDimension();
    symbol.scale = source.getScale();
    symbol.offset =
        node(source.getOffset() ? source.getOffset().getValue() : Size(0));
    symbol.origin = static_cast<format::Origin>(source.getOrigin());
  }
  for (ConstraintAttr source : constraintsOf(entry)) {
    format::ConstraintT &constraint = append(function.constraints);
    constraint.condition = node(source.getNonNegative());
    constraint.message = source.getMessage();
    for (const Size &value : source.getValues())
      constraint.values.push_back(node(value));
  }
}

void SignatureWriter::addResults(ExportOp entry) {
  for (Type type : entry.getSignature().getResults())
    function.results.push_back(tensor(type, ""));
  for (auto [result, name] :
       llvm::zip(function.results,
                 entry.getResultNames().getAsValueRange<StringAttr>()))
    result->name = name;
  if (ArrayAttr all = entry.getActualSizesAttr())
    for (auto [result, sizes] : llvm::zip(function.results, all))
      for (auto [dimension, size] : llvm::zip(result->shape, sizesIn(sizes)))
        if (node(size) != dimension->size) {
          dimension->actual = node(size);
          dimension->text = size.str();
        }
}

SignatureWriter::SignatureWriter(ExportOp entry, format::FunctionT &function)
    : symbols(symbolsOf(entry)), function(function) {
  function.name = entry.getName();
  addSymbolsAndConstraints(entry);
  for (auto [type, name] :
       llvm::zip(entry.getSignature().getInputs(),
                 entry.getArgumentNames().getAsValueRange<StringAttr>()))
    function.arguments.push_back(tensor(type, name));
  for (int64_t number : entry.getDonated().value_or(ArrayRef<int64_t>()))
    function.arguments[number]->donated = true;
  addResults(entry);
  function.tree = entry.getTree().value_or("");
}

uint32_t SignatureWriter::addScratch(ExportOp body) {
  auto raise = [&](int64_t &bytes, const Size &need) {
    int64_t most = maximumOf(need, body).value;
    bytes =
        bytes < 0 || most == Interval::kInfinity ? -1 : std::max(bytes, most);
  };
  raise(function.max_scratch_bytes, body.getScratch());
  if (SizeAttr need = body.getDeviceScratchAttr())
    raise(function.max_device_scratch_bytes, need.getValue());
  return node(body.getScratch());
}

} // namespace plait::executor
