#include "StableHLO/Shapes/ArgumentSizes.h"

#include "Sizes/Profiles.h"
#include "StableHLO/Import/Import.h"
#include "StableHLO/Shapes/KnownValues.h"
#include "format/Names.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;

namespace plait::stablehlo {

static Attribute attributeOf(BlockArgument argument, StringRef name) {
  return cast<func::FuncOp>(argument.getOwner()->getParentOp())
      .getArgAttr(argument.getArgNumber(), name);
}

static InFlightDiagnostic refuse(BlockArgument argument, StringRef attribute) {
  return emitError(argument.getLoc())
         << "the " << attribute << " of argument " << argument.getArgNumber();
}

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
readProfile(BlockArgument argument, StringRef attribute, size_t count) {
  Attribute given = attributeOf(argument, attribute);
  auto profile = dyn_cast_or_null<ProfileAttr>(given);
  if (given && !profile)
    return refuse(argument, attribute)
           << " is " << given
           << "; it must be a #plan.bounds or a #tensorrt.shape_profile";
  SmallVector<Bound> bounds;
  if (!profile || (profile.getMin().empty() && profile.getMax().empty()))
    return bounds;
  ArrayRef<int64_t> low = profile.getMin(), high = profile.getMax(),
                    typical = profile.getTypical();
  for (size_t size :
       {low.size(), high.size(), typical.empty() ? count : typical.size()})
    if (size != count)
      return refuse(argument, attribute)
             << " lists " << size << " numbers, but " << argument.getType()
             << " needs " << count;
  for (size_t i : llvm::seq(count)) {
    Bound &bound = bounds.emplace_back("", low[i], std::nullopt, high[i]);
    if (!typical.empty())
      bound.typical = typical[i];
    if (bound.min > bound.max)
      return refuse(argument, attribute)
             << " is empty: its minimum " << bound.min
             << " is above its maximum " << bound.max;
    if (!typical.empty() && (typical[i] < bound.min || typical[i] > bound.max))
      return refuse(argument, attribute)
             << " has the typical value " << typical[i] << ", outside "
             << bound.min << ".." << bound.max;
  }
  return bounds;
}

static LogicalResult readShapeProfiles(BlockArgument argument,
                                       ArgumentSizes &sizes) {
  const Shape &shape = sizes.shapes.back();
  for (StringRef attribute : kShapeProfiles) {
    auto bounds = readProfile(argument, attribute, shape.size());
    if (failed(bounds))
      return failure();
    for (auto [bound, size] : llvm::zip(*bounds, shape)) {
      if (std::optional<int64_t> fixed = size.constant()) {
        if (*fixed < bound.min || *fixed > bound.max)
          return refuse(argument, attribute)
                 << " allows " << bound.min << ".." << bound.max << " where "
                 << argument.getType() << " has " << *fixed;
        continue;
      }
      bound.name = size.str();
      sizes.bounds.push_back(bound);
    }
  }
  return success();
}

static LogicalResult readValueProfiles(BlockArgument argument,
                                       ArgumentSizes &sizes) {
  for (StringRef attribute : kValueProfiles) {
    if (!attributeOf(argument, attribute))
      continue;
    if (!canHoldSizes(argument)) {
      emitWarning(argument.getLoc())
          << "the " << attribute << " of argument " << argument.getArgNumber()
          << " is not checked; only up to 32 integers can be sizes";
      continue;
    }
    auto bounds =
        readProfile(argument, attribute,
                    cast<ShapedType>(argument.getType()).getNumElements());
    if (failed(bounds))
      return failure();
    for (auto [element, bound] : llvm::enumerate(*bounds)) {
      bound.name = namesOf(argument, element).front();
      sizes.bounds.push_back(bound);
    }
  }
  return success();
}

static LogicalResult readNames(BlockArgument argument, ArgumentSizes &sizes) {
  Attribute given = attributeOf(argument, kDimensionNames);
  if (given && !isa<DictionaryAttr>(given))
    return refuse(argument, kDimensionNames) << " must be a dictionary";
  const Shape &shape = sizes.shapes.back();
  for (NamedAttribute entry : given ? cast<DictionaryAttr>(given).getValue()
                                    : ArrayRef<NamedAttribute>()) {
    size_t dimension = 0;
    auto name = dyn_cast<StringAttr>(entry.getValue());
    if (!llvm::to_integer(entry.getName().getValue(), dimension, 10) ||
        dimension >= shape.size() || !name || name.empty())
      return refuse(argument, kDimensionNames)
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
static LogicalResult checkProfileNames(func::FuncOp function,
                                       BlockArgument argument) {
  for (NamedAttribute attribute :
       function_interface_impl::getArgAttrs(function, argument.getArgNumber()))
    if (StringRef name = attribute.getName();
        isa<ProfileAttr>(attribute.getValue()) &&
        !llvm::is_contained(kShapeProfiles, name) &&
        !llvm::is_contained(kValueProfiles, name))
      return refuse(argument, name)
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
  sizes.values.resize(function.getNumArguments());
  for (BlockArgument argument : function.getArguments()) {
    auto type = dyn_cast<RankedTensorType>(argument.getType());
    if (!type)
      return emitError(argument.getLoc())
             << "argument " << argument.getArgNumber() << " has type "
             << argument.getType() << "; only ranked tensors are supported";
    addDimensions(argument, type, solver, sizes);
    if (failed(checkProfileNames(function, argument)) ||
        failed(readShapeProfiles(argument, sizes)) ||
        failed(readValueProfiles(argument, sizes)) ||
        failed(readNames(argument, sizes)))
      return failure();
  }
  return sizes;
}

void ArgumentSizes::addValues(BlockArgument argument, SizeSolver &solver) {
  // Leaves room to add two such numbers.
  constexpr unsigned kMaxBits = 62;
  auto type = cast<ShapedType>(argument.getType());
  unsigned bits = std::min(type.getElementTypeBitWidth(), kMaxBits);
  Interval range = type.getElementType().isUnsignedInteger()
                       ? Interval{0, static_cast<int64_t>(llvm::maxUIntN(bits))}
                       : Interval{llvm::minIntN(bits), llvm::maxIntN(bits)};
  for (int64_t element : llvm::seq(type.getNumElements())) {
    SmallVector<std::string> spellings = namesOf(argument, element);
    std::string name = *llvm::find_if_not(
        llvm::reverse(spellings), [&](StringRef x) { return solver.knows(x); });
    solver.addElement(name, argument.getArgNumber(), element, range);
    for (StringRef alias : spellings)
      solver.addAlias(alias, name);
    values[argument.getArgNumber()].push_back(Size::symbol(name));
  }
}

bool canHoldSizes(BlockArgument argument) {
  return isSmallInteger(argument.getType()) &&
         !getElementTypeOrSelf(argument).isInteger(1) &&
         !attributeOf(argument, kState);
}

bool hasValueBounds(BlockArgument argument, ArrayRef<Bound> bounds,
                    const SizeSolver &solver) {
  if (!canHoldSizes(argument))
    return false;
  for (int64_t element :
       llvm::seq(cast<ShapedType>(argument.getType()).getNumElements()))
    for (StringRef name : namesOf(argument, element))
      if (!solver.knows(name) && llvm::any_of(bounds, [&](const Bound &bound) {
            return llvm::is_contained(bound.factors(), name);
          }))
        return true;
  return false;
}

} // namespace plait::stablehlo
