#include "StableHLO/Shapes/ArgumentSizes.h"

#include "Sizes/Profiles.h"
#include "StableHLO/IR/EntryAttributes.h"
#include "StableHLO/Shapes/IntegerArithmetic.h"
#include "StableHLO/Shapes/KnownValues.h"
#include "format/Names.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;

namespace plait::stablehlo {

static Attribute attributeOf(BlockArgument argument, StringRef name) {
  return cast<func::FuncOp>(argument.getOwner()->getParentOp())
      .getArgAttr(argument.getArgNumber(), name);
}

namespace {
/// An argument or a result.
struct Slot {
  std::string name;
  Location location;
  RankedTensorType type;
  DictionaryAttr attributes;

  Attribute get(StringRef attribute) const {
    return attributes ? attributes.get(attribute) : nullptr;
  }
  std::string describe(StringRef attribute) const {
    return "the " + attribute.str() + " of " + name;
  }
  InFlightDiagnostic refuse(StringRef attribute) const {
    return emitError(location) << describe(attribute);
  }
};
} // namespace

/// The names of an argument's element: by position, and by the argument's own.
static SmallVector<std::string> namesOf(BlockArgument argument,
                                        int64_t element) {
  SmallVector<std::string> stems = {
      format::dottedPath("", argument.getArgNumber())};
  if (auto name = dyn_cast_or_null<StringAttr>(attributeOf(argument, kName)))
    stems.push_back(format::dottedPath(name.strref(), argument.getArgNumber()));
  SmallVector<std::string> names;
  for (const std::string &stem : stems) {
    names.push_back(stem + "." + std::to_string(element));
    if (cast<ShapedType>(argument.getType()).getNumElements() == 1)
      names.push_back(stem);
  }
  return names;
}

/// One for each of `count` numbers, or none if the profile says nothing.
static FailureOr<SmallVector<Bound>>
readProfile(const Slot &slot, StringRef attribute, size_t count) {
  Attribute given = slot.get(attribute);
  auto profile = dyn_cast_or_null<ProfileAttr>(given);
  if (given && !profile)
    return slot.refuse(attribute)
           << " is " << given
           << "; it must be a #plan.bounds or a #tensorrt.shape_profile";
  SmallVector<Bound> bounds;
  if (!profile || (profile.getMin().empty() && profile.getMax().empty()))
    return bounds;
  if (StringRef kind = profile.getKind(),
      wanted =
          llvm::is_contained(kShapeProfiles, attribute) ? "shape" : "value";
      !kind.empty() && kind != wanted)
    return slot.refuse(attribute) << " holds bounds of the kind " << kind
                                  << "; it needs the kind " << wanted;
  ArrayRef<int64_t> low = profile.getMin(), high = profile.getMax(),
                    typical = profile.getTypical();
  for (size_t size :
       {low.size(), high.size(), typical.empty() ? count : typical.size()})
    if (size != count)
      return slot.refuse(attribute) << " lists " << size << " numbers, but "
                                    << slot.type << " needs " << count;
  for (size_t i : llvm::seq(count)) {
    Bound &bound = bounds.emplace_back("", low[i], std::nullopt, high[i],
                                       slot.describe(attribute));
    if (!typical.empty())
      bound.typical = typical[i];
    if (bound.min > bound.max)
      return slot.refuse(attribute) << " is empty: its minimum " << bound.min
                                    << " is above its maximum " << bound.max;
    if (!typical.empty() && (typical[i] < bound.min || typical[i] > bound.max))
      return slot.refuse(attribute)
             << " has the typical value " << typical[i] << ", outside "
             << bound.min << ".." << bound.max;
  }
  return bounds;
}

/// Hands over the bounds of each dynamic dimension.
static LogicalResult readShapeProfiles(const Slot &slot,
                                       function_ref<void(size_t, Bound)> take) {
  for (StringRef attribute : kShapeProfiles) {
    auto bounds = readProfile(slot, attribute, slot.type.getRank());
    if (failed(bounds))
      return failure();
    for (auto [dimension, bound, size] : llvm::enumerate(
             *bounds, slot.type.getShape().take_front(bounds->size()))) {
      if (ShapedType::isDynamic(size))
        take(dimension, bound);
      else if (size < bound.min || size > bound.max)
        return slot.refuse(attribute)
               << " allows " << bound.min << ".." << bound.max << " where "
               << slot.type << " has " << size;
    }
  }
  return success();
}

static LogicalResult readValueProfiles(BlockArgument argument, const Slot &slot,
                                       ArgumentSizes &sizes) {
  for (StringRef attribute : kValueProfiles) {
    if (!slot.get(attribute))
      continue;
    if (!canHoldSizes(argument)) {
      emitWarning(slot.location)
          << slot.describe(attribute)
          << " is not checked; only up to 32 integers can be sizes";
      continue;
    }
    auto bounds = readProfile(slot, attribute, slot.type.getNumElements());
    if (failed(bounds))
      return failure();
    // A list must say something of a seed or a hash beside a size.
    Interval any = rangeOfType(slot.type.getElementType());
    for (auto [element, bound] : llvm::enumerate(*bounds)) {
      bound.name = namesOf(argument, element).front();
      if (bound.min > any.min || bound.max < any.max)
        sizes.bounds.push_back(bound);
    }
  }
  return success();
}

static LogicalResult readNames(const Slot &slot, ArgumentSizes &sizes) {
  Attribute given = slot.get(kDimensionNames);
  if (given && !isa<DictionaryAttr>(given))
    return slot.refuse(kDimensionNames) << " must be a dictionary";
  const Shape &shape = sizes.shapes.back();
  for (NamedAttribute entry : given ? cast<DictionaryAttr>(given).getValue()
                                    : ArrayRef<NamedAttribute>()) {
    size_t dimension = 0;
    auto name = dyn_cast<StringAttr>(entry.getValue());
    if (!llvm::to_integer(entry.getName().getValue(), dimension, 10) ||
        dimension >= shape.size() || !name || name.empty())
      return slot.refuse(kDimensionNames)
             << " has " << entry.getName() << " = " << entry.getValue()
             << "; it needs a dimension below " << shape.size()
             << ", and a name";
    const Size &size = shape[dimension];
    auto namesake = llvm::find_if(
        sizes.names, [&](const auto &other) { return other.first == name; });
    if (namesake != sizes.names.end())
      sizes.requirements.push_back({Requirement::Kind::Zero,
                                    size - namesake->second,
                                    "two dimensions are named " + name.str() +
                                        ", but {0} differs from {1}",
                                    {namesake->second, size}});
    sizes.names.emplace_back(name.str(), size);
  }
  return success();
}

/// A bound under a misspelt name would never be checked.
static LogicalResult checkProfileNames(const Slot &slot) {
  if (!slot.attributes)
    return success();
  for (NamedAttribute attribute : slot.attributes)
    if (StringRef name = attribute.getName();
        isa<ProfileAttr>(attribute.getValue()) &&
        !llvm::is_contained(kShapeProfiles, name) &&
        !llvm::is_contained(kValueProfiles, name))
      return slot.refuse(name)
             << " is unknown; bounds go in "
             << llvm::join(ArrayRef(kShapeProfiles), ", ") << ", "
             << llvm::join(ArrayRef(kValueProfiles), " or ");
  return success();
}

static void addDimensions(BlockArgument argument, RankedTensorType type,
                          SizeSolver &solver, ArgumentSizes &sizes) {
  auto limits = dyn_cast_or_null<TypeExtensionsAttr>(type.getEncoding());
  for (auto [j, size] :
       llvm::enumerate(sizes.shapes.emplace_back(type.getShape()))) {
    if (!type.isDynamicDim(j))
      continue;
    size = solver.addDimension(argument.getArgNumber(), j);
    auto require = [&](const Size &margin, const Twine &problem) {
      sizes.requirements.push_back({Requirement::Kind::NonNegative,
                                    margin,
                                    (size.str() + " = {0} is " + problem).str(),
                                    {size}});
    };
    require(size, "negative");
    if (limits && j < limits.getBounds().size() &&
        ShapedType::isStatic(limits.getBounds()[j]))
      require(limits.getBounds()[j] - size, "above the bound " +
                                                Twine(limits.getBounds()[j]) +
                                                " of its type");
  }
}

FailureOr<ArgumentSizes> ArgumentSizes::read(func::FuncOp function,
                                             SizeSolver &solver) {
  ArgumentSizes sizes;
  for (BlockArgument argument : function.getArguments()) {
    auto type = dyn_cast<RankedTensorType>(argument.getType());
    if (!type)
      return emitError(argument.getLoc())
             << "argument " << argument.getArgNumber() << " has type "
             << argument.getType() << "; only ranked tensors are supported";
    addDimensions(argument, type, solver, sizes);
    unsigned number = argument.getArgNumber();
    Slot slot = {"argument " + std::to_string(number), argument.getLoc(), type,
                 function.getArgAttrDict(number)};
    auto take = [&](size_t dimension, Bound bound) {
      bound.name = sizes.shapes.back()[dimension].str();
      sizes.bounds.push_back(bound);
    };
    if (failed(checkProfileNames(slot)) ||
        failed(readShapeProfiles(slot, take)) ||
        failed(readValueProfiles(argument, slot, sizes)) ||
        failed(readNames(slot, sizes)))
      return failure();
  }
  for (unsigned number : llvm::seq(function.getNumResults())) {
    Slot slot = {"result " + std::to_string(number), function.getLoc(),
                 dyn_cast<RankedTensorType>(function.getResultTypes()[number]),
                 function.getResultAttrDict(number)};
    auto take = [&](size_t dimension, const Bound &bound) {
      sizes.resultBounds.emplace_back(number, dimension, bound);
    };
    if (slot.type && (failed(checkProfileNames(slot)) ||
                      failed(readShapeProfiles(slot, take))))
      return failure();
  }
  return sizes;
}

void ArgumentSizes::addValue(BlockArgument argument, int64_t element,
                             SizeSolver &solver) {
  SmallVector<std::string> spellings = namesOf(argument, element);
  std::string name = *llvm::find_if_not(
      llvm::reverse(spellings), [&](StringRef x) { return solver.knows(x); });
  solver.addElement(name, argument.getArgNumber(), element,
                    rangeOfType(getElementTypeOrSelf(argument), kMaxValueBits));
  for (StringRef alias : spellings)
    solver.addAlias(alias, name);
  values.emplace_back(Element{argument, element}, Size::symbol(name));
}

bool canHoldSizes(BlockArgument argument) {
  return isSmallInteger(argument.getType()) &&
         !getElementTypeOrSelf(argument).isInteger(1) &&
         !attributeOf(argument, kState);
}

bool hasValueBound(BlockArgument argument, int64_t element,
                   ArrayRef<Bound> bounds, const SizeSolver &solver) {
  return llvm::any_of(namesOf(argument, element), [&](StringRef name) {
    return !solver.knows(name) && llvm::any_of(bounds, [&](const Bound &bound) {
      return llvm::is_contained(bound.factors(), name);
    });
  });
}

} // namespace plait::stablehlo
