#include "Executor/Transforms/Passes.h"

#include "Executor/RuntimeErrors.h"
#include "Executor/Signature.h"
#include "Plan/IR/Plan.h"
#include "StableHLO/IR/EntryAttributes.h"
#include "StableHLO/IR/Ops.h"
#include "StableHLO/IR/UnusedOptions.h"
#include "format/Names.h"
#include "format/NarrowIntegers.h"
#include "mlir/Dialect/Quant/IR/QuantTypes.h"
#include "mlir/IR/AsmState.h"
#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"

#include <map>

using namespace mlir;

namespace plait::executor {

#define GEN_PASS_DEF_BINDARGUMENTSPASS
#include "Executor/Transforms/Passes.h.inc"

namespace {

using Numbers = SmallVector<unsigned>;
using Weights = std::shared_ptr<plait_weights>;

Type storedElementOf(Type tensor) {
  Type element = getElementTypeOrSelf(tensor);
  auto quantized = dyn_cast<quant::QuantizedType>(element);
  if (!quantized)
    return element;
  return IntegerType::get(
      tensor.getContext(), quantized.getStorageTypeIntegralWidth(),
      quantized.isSigned() ? IntegerType::Signless : IntegerType::Unsigned);
}

std::string describe(StringRef element, ArrayRef<int64_t> shape) {
  auto sizes = llvm::map_range(shape, [](int64_t size) {
    return ShapedType::isDynamic(size) ? "?" : std::to_string(size);
  });
  return element.str() + "[" + llvm::join(sizes, ", ") + "]";
}

/// Zero, unless it is an integer that safetensors holds in a wider byte.
unsigned bitsIfNarrow(Type element) {
  return element.isInteger(2) || element.isInteger(4)
             ? element.getIntOrFloatBitWidth()
             : 0;
}

/// Large ones stay in their files, as they do on import.
ElementsAttr toAttribute(const DLTensor &weight, ShapedType type,
                         const Weights &owner) {
  constexpr size_t kMaxUniquedBytes = 1024;
  ArrayRef<char> bytes(static_cast<const char *>(weight.data),
                       plait_tensor_bytes(&weight));
  if (type.getElementType().isInteger(1))
    return DenseElementsAttr::get(type, ArrayRef(SmallVector<bool>(bytes)));
  if (unsigned bits = bitsIfNarrow(type.getElementType()))
    return DenseElementsAttr::getFromRawBuffer(
        type, llvm::map_to_vector(bytes, [&](char byte) {
          return static_cast<char>(byte & llvm::maxUIntN(bits));
        }));
  if (bytes.size() <= kMaxUniquedBytes)
    return DenseElementsAttr::getFromRawBuffer(type, bytes);
  return DenseResourceElementsAttr::get(type, "weight",
                                        AsmResourceBlob(
                                            bytes, /*dataAlignment=*/1,
                                            [owner](auto...) {},
                                            /*dataIsMutable=*/false));
}

class Binder {
public:
  explicit Binder(func::FuncOp entry)
      : entry(entry), module(entry->getParentOfType<ModuleOp>()),
        builder(entry), leaving(entry.getNumArguments()) {
    for (unsigned number : llvm::seq(entry.getNumArguments())) {
      auto name = entry.getArgAttrOfType<StringAttr>(number, stablehlo::kName);
      names.push_back(name ? name.str() : "");
    }
  }

  LogicalResult findState(ArrayRef<std::string> options);
  LogicalResult bindWeights(ArrayRef<std::string> paths);
  /// Erases the weights, and moves the state and its next values to the end.
  LogicalResult rewriteSignature();

private:
  std::string pathOf(unsigned argument) const {
    return format::dottedPath(names[argument], argument);
  }
  std::string listArguments() const {
    return llvm::join(llvm::map_range(llvm::seq<unsigned>(names.size()),
                                      [&](unsigned x) { return pathOf(x); }),
                      ", ");
  }
  Numbers findRuns(const Numbers &group);
  LogicalResult noteNoUpdate(StringRef name) const;
  void pair(const Numbers &group, unsigned firstResult);
  LogicalResult pair(StringRef name, const Numbers &group, StringRef stated);
  LogicalResult bind(BlockArgument argument, const DLTensor &weight,
                     const Weights &owner);

  func::FuncOp entry;
  ModuleOp module;
  OpBuilder builder;
  SmallVector<std::string> names;
  SetVector<unsigned> states;
  /// The state that each of some results replaces.
  std::map<unsigned, unsigned> replaced;
  llvm::BitVector leaving;
};

/// Where the results have the types of the group's arguments, one after
/// another.
Numbers Binder::findRuns(const Numbers &group) {
  return llvm::filter_to_vector(
      llvm::seq(entry.getNumResults()), [&](unsigned next) {
        return llvm::all_of(group, [&](unsigned argument) {
          unsigned result = next++;
          return result < entry.getNumResults() && !replaced.contains(result) &&
                 entry.getResultTypes()[result] ==
                     entry.getArgumentTypes()[argument];
        });
      });
}

void Binder::pair(const Numbers &group, unsigned firstResult) {
  for (unsigned argument : group)
    replaced[firstResult++] = argument;
}

/// Some function of the file must update it, or the user must say none does.
LogicalResult Binder::noteNoUpdate(StringRef name) const {
  return stablehlo::noteUnusedOption(
      module, "update " + name,
      "nothing updates the state " + name +
          ": no results in a row have its types; if it is only read, say " +
          name + "=none");
}

LogicalResult Binder::pair(StringRef name, const Numbers &group,
                           StringRef stated) {
  Numbers runs = findRuns(group);
  unsigned first = 0;
  if (stated == "none")
    return success();
  if (stated.empty() && runs.empty())
    return noteNoUpdate(name);
  if (stated.empty() && runs.size() > 1)
    return emitError(entry.getLoc())
           << "the next value of the state " << name
           << " could start at any of the results " << runs
           << "; say which, as in " << name << "=" << runs.front();
  if (stated.empty())
    first = runs.front();
  else if (stated.getAsInteger(10, first) || !llvm::is_contained(runs, first))
    return emitError(entry.getLoc())
           << "the results from number " << stated
           << " on cannot be the next value of the state " << name
           << ", whose types differ, or whose place is taken";
  pair(group, first);
  return success();
}

LogicalResult Binder::findState(ArrayRef<std::string> options) {
  SmallVector<std::tuple<StringRef, Numbers, StringRef>> groups;
  for (StringRef option : options) {
    auto [name, stated] = option.split('=');
    name = name.trim();
    Numbers group = llvm::filter_to_vector(
        llvm::seq(entry.getNumArguments()), [&](unsigned number) {
          return format::isWithin(pathOf(number), format::dottedPath(name));
        });
    if (group.empty() &&
        (failed(stablehlo::noteUnusedOption(module, "state " + name,
                                            "the state '" + name +
                                                "' is no argument; they are " +
                                                listArguments())) ||
         (stated.empty() && failed(noteNoUpdate(name)))))
      return failure();
    // The first option that names an argument holds.
    llvm::erase_if(group, [&](unsigned x) { return states.contains(x); });
    states.insert_range(group);
    if (!group.empty())
      groups.emplace_back(name, group, stated.trim());
  }
  llvm::StringSet<> paths;
  for (unsigned number : states)
    if (!paths.insert(pathOf(number)).second)
      return emitError(entry.getLoc())
             << "two arrays of state are both named " << pathOf(number);
  for (unsigned number : states)
    if (auto type = cast<ShapedType>(entry.getArgumentTypes()[number]);
        !type.hasStaticShape())
      return emitError(entry.getLoc())
             << "the state " << pathOf(number) << " has the type " << type
             << ", but state must have fixed sizes";

  // Parameters and an optimizer's moments look alike, but come in this order.
  Numbers all(states.getArrayRef());
  llvm::sort(all);
  auto isStated = [](const auto &group) { return !std::get<2>(group).empty(); };
  if (Numbers runs = findRuns(all);
      runs.size() == 1 && llvm::none_of(groups, isStated)) {
    pair(all, runs.front());
    return success();
  }
  // What the user has stated goes first, and leaves fewer choices for the rest.
  for (bool isTurnOfStated : {true, false})
    for (const auto &[name, members, stated] : groups)
      if (stated.empty() != isTurnOfStated &&
          failed(pair(name, members, stated)))
        return failure();
  return success();
}

LogicalResult Binder::bind(BlockArgument argument, const DLTensor &weight,
                           const Weights &owner) {
  unsigned number = argument.getArgNumber();
  auto type = cast<RankedTensorType>(argument.getType());
  Type element = storedElementOf(type);
  ArrayRef shape(weight.shape, weight.ndim);
  auto refuse = [&] {
    return emitError(entry.getLoc())
           << "the weight for "
           << (names[number].empty() ? pathOf(number) : names[number]) << " ";
  };
  unsigned bits = bitsIfNarrow(element);
  bool isSigned = !element.isUnsignedInteger();
  StringRef given = plait_dtype_name(weight.dtype);
  if (given != (bits ? (isSigned ? "i8" : "u8") : nameOf(element)) ||
      failed(verifyCompatibleShape(shape, type.getShape())))
    return refuse() << "is " << describe(given, shape) << "; "
                    << entry.getName() << " expects "
                    << describe(nameOf(element), type.getShape());
  if (bits)
    if (auto problem = format::findTooWide(
            {static_cast<const uint8_t *>(weight.data),
             static_cast<size_t>(plait_tensor_bytes(&weight))},
            static_cast<int>(bits), isSigned))
      return refuse() << *problem;

  ElementsAttr data =
      toAttribute(weight, RankedTensorType::get(shape, element), owner);
  if (states.contains(number)) {
    entry.setArgAttr(number, stablehlo::kFirstValue, data);
    return success();
  }
  builder.setInsertionPointToStart(&entry.front());
  Value value = stablehlo::ConstantOp::create(
      builder, argument.getLoc(),
      RankedTensorType::get(shape, type.getElementType()), data);
  if (value.getType() != type)
    value =
        stablehlo::ConvertOp::create(builder, argument.getLoc(), type, value);
  argument.replaceAllUsesWith(value);
  leaving.set(number);
  return success();
}

LogicalResult Binder::bindWeights(ArrayRef<std::string> paths) {
  if (paths.empty())
    return success();
  auto texts = [](ArrayRef<std::string> list) {
    return llvm::map_to_vector(list, std::mem_fn(&std::string::c_str));
  };
  plait_weights *opened = nullptr;
  plait_error *error =
      plait_weights_open(texts(paths).data(), paths.size(), &opened);
  if (failed(emitIfError(error, entry.getContext())))
    return failure();
  Weights owner(opened, plait_weights_destroy);
  SmallVector<const DLTensor *> found(names.size());
  error = plait_weights_match(opened, texts(names).data(), names.size(),
                              found.data());
  if (failed(emitIfError(error, entry.getContext())))
    return failure();
  for (auto [argument, weight] : llvm::zip(entry.getArguments(), found))
    if (weight && failed(bind(argument, *weight, owner)))
      return failure();
  if (llvm::any_of(found, [](const DLTensor *weight) { return weight; }))
    return success();
  return stablehlo::noteUnusedOption(
      module, "weights",
      "no weight in " + llvm::join(paths, ", ") +
          " has the name of an argument; they are " + listArguments());
}

LogicalResult Binder::rewriteSignature() {
  Operation *exit = entry.front().getTerminator();
  DenseMap<unsigned, int64_t> positions;
  for (unsigned number : states) {
    BlockArgument old = entry.getArgument(number);
    unsigned last = entry.getNumArguments();
    if (failed(entry.insertArgument(
            last, old.getType(), entry.getArgAttrDict(number), old.getLoc())))
      return failure();
    entry.setArgAttr(last, stablehlo::kState,
                     builder.getStringAttr(pathOf(number)));
    old.replaceAllUsesWith(entry.getArgument(last));
    leaving.set(number);
    positions[number] = last;
  }
  if (leaving.none())
    return success();
  // It lists every argument and result.
  entry->removeAttr(stablehlo::kTree);
  leaving.resize(entry.getNumArguments());

  llvm::BitVector moved(entry.getNumResults() + replaced.size());
  for (auto [result, state] : replaced) {
    moved.set(result);
    exit->insertOperands(exit->getNumOperands(), exit->getOperand(result));
    NamedAttribute target(
        plan::kOverwrites,
        builder.getI64IntegerAttr(positions[state] - leaving.count()));
    NamedAttribute name(stablehlo::kState,
                        builder.getStringAttr(pathOf(state)));
    if (failed(entry.insertResult(entry.getNumResults(),
                                  entry.getResultTypes()[result],
                                  builder.getDictionaryAttr({target, name}))))
      return failure();
  }
  exit->eraseOperands(moved);
  return success(succeeded(entry.eraseResults(moved)) &&
                 succeeded(entry.eraseArguments(leaving)));
}

struct BindArgumentsPass : impl::BindArgumentsPassBase<BindArgumentsPass> {
  using Base::Base;

  void runOnOperation() override {
    for (auto function : getOperation().getOps<func::FuncOp>())
      if (Binder binder(function);
          function.isPublic() && (failed(binder.findState(state)) ||
                                  failed(binder.bindWeights(weights)) ||
                                  failed(binder.rewriteSignature())))
        return signalPassFailure();
  }
};

} // namespace
} // namespace plait::executor
