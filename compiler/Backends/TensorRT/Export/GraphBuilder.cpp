#include "Backends/TensorRT/Export/GraphBuilder.h"

#include "Executor/Signature.h"
#include "format/Onnx.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using plait::executor::encode;

namespace plait::tensorrt {

GraphBuilder::GraphBuilder(func::FuncOp function)
    : layer(function), function(function), ranges(rangesOf(function)),
      main(function.getName()) {
  for (BlockArgument argument : function.getArguments())
    for (auto [d, size] : llvm::enumerate(shapeOf(argument)))
      dimensions.try_emplace(size, argument, d);
}

Name GraphBuilder::add(OnnxNode node, Names outputs) {
  if (outputs.empty())
    outputs.push_back(freshName());
  current->add(std::move(node), layerNames.add(layer), outputs);
  return outputs.front();
}

Names GraphBuilder::addWithResults(const OnnxNode &node, size_t count) {
  Names results(count);
  std::ranges::generate(results, [&] { return freshName(); });
  add(node, results);
  return results;
}

static OnnxNode castOf(const Name &x, Type element) {
  return OnnxNode("Cast", x).setInteger("to",
                                        format::onnxTypeOf(encode(element)));
}

Name GraphBuilder::cast(const Name &x, Type element) {
  return add(castOf(x, element));
}

Name GraphBuilder::constant(ElementsAttr data) {
  Name name = freshName();
  SmallVector<char> storage;
  main.addConstant(name, encode(data.getElementType()),
                   data.getShapedType().getShape(),
                   executor::bytesIn(data, storage));
  return name;
}

Name GraphBuilder::constant(ArrayRef<int64_t> integers) {
  Name &name = vectors[integers.vec()];
  if (name.empty()) {
    name = freshName();
    main.addConstant(name, format::ElementType::I64, std::ssize(integers),
                     {reinterpret_cast<const char *>(integers.data()),
                      integers.size() * sizeof(int64_t)});
  }
  return name;
}

void GraphBuilder::declare(OnnxGraph &graph, const Name &name, Type tensor,
                           bool isOutput) {
  SmallVector<OnnxGraph::Dimension> shape;
  for (const Size &size : shapeOf(tensor))
    if (size.constant())
      shape.emplace_back(size.constantTerm());
    else
      shape.emplace_back(
          dimensionNames
              .try_emplace(size, "d" + std::to_string(dimensionNames.size()))
              .first->second);
  format::ElementType element = encode(getElementTypeOrSelf(tensor));
  if (isOutput)
    graph.addOutput(name, element, shape);
  else
    graph.addInput(name, element, shape);
}

Name GraphBuilder::input(BlockArgument argument) {
  Name name = "input" + std::to_string(argument.getArgNumber());
  if (std::ranges::count(network.inputs, name, &Port::name) == 0) {
    declare(main, name, argument.getType(), /*isOutput=*/false);
    network.inputs.push_back({name, getElementTypeOrSelf(argument),
                              shapeOf(argument), argument.getArgNumber()});
  }
  return name;
}

/// TensorRT knows more of a dimension than of a value, so a symbol is an input
/// of its own only if no dimension gives it.
Name GraphBuilder::readSymbol(StringRef name, bool isShape) {
  Size symbol = Size::symbol(name);
  for (const Size &size : llvm::make_first_range(dimensions))
    if (int64_t scale =
            size.coefficientOf(name).value_or(0).constant().value_or(0);
        scale > 0 && (size - symbol * scale).constant())
      return add(
          {"Div",
           {add({"Sub",
                 {vectorOf(size, isShape), constant(size.constantTerm())}}),
            constant(scale)}});

  auto *port = std::ranges::find(network.inputs, symbol, &Port::value);
  if (port == network.inputs.end()) {
    Interval range = ranges.rangeOf(symbol);
    Type element = IntegerType::get(
        function.getContext(),
        llvm::isInt<32>(range.min) && llvm::isInt<32>(range.max) ? 32 : 64);
    network.inputs.push_back({"size" + std::to_string(network.inputs.size()),
                              element,
                              {1},
                              std::nullopt,
                              symbol});
    port = &network.inputs.back();
    declare(main, port->name, RankedTensorType::get(1, element),
            /*isOutput=*/false);
  }
  port->isShapeTensor |= isShape;
  return cast(port->name, IntegerType::get(function.getContext(), 64));
}

Name GraphBuilder::compute(const Atom &atom, bool isShape) {
  if (atom.kind == Atom::Kind::Symbol)
    return dimensions.contains(Size::symbol(atom.name))
               ? vectorOf(Size::symbol(atom.name), isShape)
               : readSymbol(atom.name, isShape);
  Name a = vectorOf(atom.lhs, isShape), b = vectorOf(atom.rhs, isShape);
  if (atom.kind != Atom::Kind::FloorDiv)
    return add({atom.kind == Atom::Kind::Min ? "Min" : "Max", {a, b}});
  if (!ranges.provesAtMost(0, atom.lhs) || !ranges.provesAtMost(0, atom.rhs))
    a = add({"Sub", {a, add({"Mod", {a, b}})}});
  return add({"Div", {a, b}});
}

Name GraphBuilder::compute(const Size &size, bool isShape) {
  if (auto found = dimensions.find(size); found != dimensions.end()) {
    auto [argument, d] = found->second;
    return add({"Gather", {add({"Shape", input(argument)}), constant(d)}});
  }
  Name sum = size.constantTerm() == 0 ? "" : constant(size.constantTerm());
  for (const Size::Term &term : size.terms()) {
    Name product = term.coefficient == 1 ? "" : constant(term.coefficient);
    for (const Size::Factor &atom : term.factors) {
      Name factor = compute(*atom, isShape);
      product = product.empty() ? factor : add({"Mul", {product, factor}});
    }
    sum = sum.empty() ? product : add({"Add", {sum, product}});
  }
  return sum;
}

Name GraphBuilder::vectorOf(const Size &size, bool isShape) {
  if (size.constant())
    return constant(size.constantTerm());
  llvm::SaveAndRestore inMain(current, &main);
  Name &name = computed[isShape][size];
  if (name.empty())
    name = compute(size, isShape);
  return name;
}

Name GraphBuilder::shape(ArrayRef<Size> sizes) {
  if (llvm::all_of(sizes, [](const Size &x) { return x.terms().empty(); }))
    return constant(
        llvm::map_to_vector(sizes, std::mem_fn(&Size::constantTerm)));
  llvm::SaveAndRestore inMain(current, &main);
  auto parts = llvm::map_to_vector(sizes, [&](const Size &size) {
    return vectorOf(size, /*isShape=*/true);
  });
  return add(OnnxNode("Concat", parts).setInteger("axis", 0));
}

Name GraphBuilder::scalar(const Size &size, Type element, bool isShape) {
  if (size.constant())
    return constant(DenseElementsAttr::get(
        RankedTensorType::get({}, element),
        Attribute(IntegerAttr::get(element, size.constantTerm()))));
  llvm::SaveAndRestore inMain(current, &main);
  return cast(add({"Squeeze", {vectorOf(size, isShape), constant(int64_t{0})}}),
              element);
}

Network GraphBuilder::finish(ArrayRef<Name> results) {
  for (auto [number, result, type] :
       llvm::enumerate(results, function.getResultTypes())) {
    Type element = getElementTypeOrSelf(type);
    Name name = add(element.isUnsignedInteger() ? castOf(result, element)
                                                : OnnxNode("Identity", result),
                    {"output" + std::to_string(number)});
    declare(main, name, type, /*isOutput=*/true);
    network.outputs.push_back(
        {name, element, shapeOf(type), function.getNumArguments() + number});
  }
  network.onnx = main.takeModel();
  network.lines = layerNames.getLines();
  return std::move(network);
}

} // namespace plait::tensorrt
