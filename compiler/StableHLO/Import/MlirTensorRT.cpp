// The attributes' values arrive as text, such as "#plan.memory_space<host>".

#include "StableHLO/Import/MlirTensorRT.h"

#include "Sizes/Profiles.h"
#include "StableHLO/IR/EntryAttributes.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/Regex.h"

#include <map>

using namespace mlir;

namespace plait::stablehlo {
namespace {

constexpr StringLiteral kMemorySpace = "plan.memory_space";

StringRef textOf(Attribute value) {
  auto text = dyn_cast_or_null<StringAttr>(value);
  return text ? text.getValue() : "";
}

/// "host", "device", or empty.
StringRef spaceIn(Attribute value) {
  StringRef text = textOf(value);
  if (!text.consume_front("#plan.memory_space"))
    return "";
  return llvm::StringSwitch<StringRef>(text.trim("< >"))
      .Cases({"host", "host_pinned"}, "host")
      .Cases({"device", "unified"}, "device")
      .Default("");
}

StringRef spaceIn(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  return tensor ? spaceIn(tensor.getEncoding()) : "";
}

void dropSpacesFromTypes(ModuleOp module) {
  AttrTypeReplacer replacer;
  replacer.addReplacement([](RankedTensorType type) -> Type {
    return spaceIn(type).empty() ? type : type.dropEncoding();
  });
  // The replacer does not see the types inside these.
  replacer.addReplacement([&](DenseIntOrFPElementsAttr data) -> Attribute {
    return data.reshape(cast<ShapedType>(replacer.replace(data.getType())));
  });
  replacer.addReplacement([&](DenseResourceElementsAttr data) -> Attribute {
    return DenseResourceElementsAttr::get(
        cast<ShapedType>(replacer.replace(data.getType())),
        data.getRawHandle());
  });
  replacer.recursivelyReplaceElementsIn(module, /*replaceAttrs=*/true,
                                        /*replaceLocs=*/false,
                                        /*replaceTypes=*/true);
}

/// Size inference reads these, and refuses a bound under a misspelt name.
bool isAboutSizes(NamedAttribute attribute) {
  StringRef name = attribute.getName();
  return isa<ProfileAttr>(attribute.getValue()) || name == kDimensionNames ||
         llvm::is_contained(kShapeProfiles, name) ||
         llvm::is_contained(kValueProfiles, name);
}

class Adopter {
public:
  explicit Adopter(ModuleOp module) : module(module), builder(module) {}
  LogicalResult run();

private:
  DictionaryAttr dropUnknown(ArrayRef<NamedAttribute> attributes,
                             Location location);
  DictionaryAttr adopt(DictionaryAttr given, Type type, func::FuncOp function,
                       bool isArgument);
  void adopt(func::FuncOp function);
  void adoptBackends(Attribute given);

  ModuleOp module;
  Builder builder;
  llvm::StringSet<> warned;
  bool hasFailed = false;
};

DictionaryAttr Adopter::dropUnknown(ArrayRef<NamedAttribute> attributes,
                                    Location location) {
  return builder.getDictionaryAttr(
      llvm::filter_to_vector(attributes, [&](NamedAttribute attribute) {
        StringRef name = attribute.getName();
        if ((!name.starts_with("plan.") && !name.starts_with("tensorrt.")) ||
            isAboutSizes(attribute))
          return true;
        if (warned.insert(name).second)
          emitWarning(location) << "the attribute " << name << " is ignored";
        return false;
      }));
}

DictionaryAttr Adopter::adopt(DictionaryAttr given, Type type,
                              func::FuncOp function, bool isArgument) {
  NamedAttrList attributes(given);
  StringRef space = spaceIn(attributes.get(kMemorySpace));
  if (!space.empty())
    attributes.erase(kMemorySpace);
  if (attributes.erase("tensorrt.host_tensor"))
    space = "host";
  for (StringRef fallback :
       {spaceIn(type), spaceIn(function->getAttr(kMemorySpace))})
    space = space.empty() ? fallback : space;
  if (!space.empty())
    attributes.set(kSpace, builder.getStringAttr(space));

  if (Attribute alias =
          isArgument ? attributes.erase("plan.aliasing_output") : nullptr) {
    auto result = dyn_cast<IntegerAttr>(alias);
    if (!result || result.getValue().uge(function.getNumResults())) {
      emitError(function.getLoc())
          << "plan.aliasing_output is " << alias << ", but the function has "
          << function.getNumResults() << " results";
      hasFailed = true;
    }
    attributes.set("tf.aliasing_output", alias);
  }
  return dropUnknown(attributes, function.getLoc());
}

void Adopter::adopt(func::FuncOp function) {
  for (auto [number, type] : llvm::enumerate(function.getArgumentTypes()))
    function.setArgAttrs(number, adopt(function.getArgAttrDict(number), type,
                                       function, /*isArgument=*/true));
  for (auto [number, type] : llvm::enumerate(function.getResultTypes()))
    function.setResultAttrs(number,
                            adopt(function.getResultAttrDict(number), type,
                                  function, /*isArgument=*/false));
  if (!spaceIn(function->getAttr(kMemorySpace)).empty())
    function->removeAttr(kMemorySpace);
}

/// The larger a backend's benefit, the sooner it comes.
void Adopter::adoptBackends(Attribute given) {
  auto list = dyn_cast<ArrayAttr>(given);
  std::multimap<int64_t, StringRef, std::greater<>> targets;
  for (Attribute backend : list ? list.getValue() : ArrayRef(given)) {
    StringRef text = textOf(backend);
    StringRef target = llvm::StringSwitch<StringRef>(text)
                           .StartsWith("#plan.tensorrt_backend", "tensorrt")
                           .StartsWith("#plan.kernel_backend", "cuda")
                           .StartsWith("#plan.host_backend", "cpu")
                           .Default("");
    SmallVector<StringRef> parts;
    int64_t benefit = 0;
    if (llvm::Regex("benefit *= *(-?[0-9]+)").match(text, &parts))
      parts[1].getAsInteger(10, benefit);
    if (target.empty())
      emitWarning(module.getLoc()) << backend << " in plan.backends is ignored";
    else
      targets.emplace(benefit, target);
  }
  module->setAttr(kTargets, builder.getStrArrayAttr(llvm::to_vector(
                                llvm::make_second_range(targets))));
}

LogicalResult Adopter::run() {
  if (Attribute backends = module->removeAttr("plan.backends"))
    adoptBackends(backends);
  bool hasSpaceInType = false;
  module.walk([&](Operation *op) {
    auto hasSpace = [](Type type) { return !spaceIn(type).empty(); };
    hasSpaceInType |= llvm::any_of(op->getResultTypes(), hasSpace);
    if (auto function = dyn_cast<func::FuncOp>(op)) {
      hasSpaceInType |= llvm::any_of(function.getArgumentTypes(), hasSpace);
      adopt(function);
    }
    if (DictionaryAttr own = op->getDiscardableAttrDictionary(); !own.empty())
      op->setDiscardableAttrs(dropUnknown(own.getValue(), op->getLoc()));
  });
  if (hasSpaceInType)
    dropSpacesFromTypes(module);
  return failure(hasFailed);
}

} // namespace

LogicalResult adoptMlirTensorRTAttributes(ModuleOp module) {
  return Adopter(module).run();
}

} // namespace plait::stablehlo
