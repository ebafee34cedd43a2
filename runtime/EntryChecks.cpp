#include "EntryChecks.h"

#include "Description.h"
#include "Error.h"
#include "HeaderQueries.h"
#include "Tensors.h"

#include <algorithm>
#include <cstring>

namespace plait::runtime {
namespace {

bool inRange(const format::SymbolT &symbol, int64_t value) {
  return symbol.min <= value && value <= symbol.max;
}

std::string describeRange(const format::SymbolT &symbol) {
  if (symbol.max == PLAIT_UNBOUNDED)
    return concat(symbol.min, " or more");
  return concat(symbol.min, "..", symbol.max);
}

} // namespace

EntryChecks::EntryChecks(const format::FunctionT &function,
                         std::string_view fileName, std::vector<void *> buffers,
                         std::span<const std::byte> state)
    : function(function), fileName(fileName), sizes(function),
      entrySymbolCount(countEntrySymbols(function)),
      constraints(function.symbols.size() + 1), buffers(std::move(buffers)),
      state(state) {
  for (size_t place = 0; place < this->buffers.size(); ++place)
    if (!this->buffers[place])
      places.push_back(place);
  extents.reserve(places.size());
  std::vector<size_t> needed = symbolsNeeded(function);
  for (const auto &constraint : function.constraints)
    constraints[std::max(needed[constraint->condition], entrySymbolCount)]
        .push_back(constraint.get());
}

const format::TensorT &EntryChecks::declared(Slot slot) const {
  return isResult(slot) ? *function.results[slot - function.arguments.size()]
                        : *function.arguments[slot];
}

std::string EntryChecks::nameOf(Slot slot) const {
  std::string position =
      isResult(slot) ? concat("result ", slot - function.arguments.size())
                     : concat("argument ", slot);
  const std::string &name = declared(slot).name;
  return name.empty() ? position : concat(position, " (", name, ")");
}

//===-- Types and shapes --------------------------------------------------===//

void EntryChecks::checkArgumentCount(size_t count) const {
  if (count != function.arguments.size())
    refuse(fileName, " takes ", counted(function.arguments.size(), "argument"),
           ", but got ", count, ": ", signatureOf(function));
}

void EntryChecks::checkResultCount(size_t count) const {
  if (count != function.results.size())
    refuse(fileName, " has ", counted(function.results.size(), "result"),
           ", but got room for ", count);
}

void EntryChecks::checkTypeAndRank(Slot slot, const DLTensor &tensor) const {
  const format::TensorT &expected = declared(slot);
  if (!sameType(tensor.dtype, toDLPack(expected.type)))
    refuse(nameOf(slot), " has element type ", describeType(tensor.dtype), "; ",
           fileName, " expects ", describeType(expected));
  if (tensor.ndim != std::ssize(expected.shape))
    refuse(nameOf(slot), " has rank ", tensor.ndim, "; ", fileName,
           " expects rank ", expected.shape.size(), ": ",
           describeType(expected));
  if (tensor.ndim > 0 && !tensor.shape)
    refuse(nameOf(slot), " has a null shape");
  for (int64_t size : shapeOf(tensor))
    if (size < 0)
      refuse(nameOf(slot), " has the negative size ", size);
}

int64_t EntryChecks::solve(const format::SymbolT &symbol, int64_t size) const {
  const std::string &text =
      declared(symbol.argument).shape[symbol.dimension]->text;
  auto observation = [&] {
    return concat(nameOf(symbol.argument), " has ", text, " = ", size,
                  " in dimension ", symbol.dimension);
  };

  int64_t offset = sizes[symbol.offset];
  int64_t scaled = 0;
  if (__builtin_sub_overflow(size, offset, &scaled) || scaled == INT64_MIN)
    refuse(observation(), ", for which ", symbol.name, " overflows 64 bits");
  if (scaled % symbol.scale != 0)
    refuse(observation(), "; ", fileName, " needs ",
           offset == 0 ? "" : concat(offset, " plus "), "a multiple of ",
           symbol.scale);
  int64_t value = scaled / symbol.scale;
  if (!inRange(symbol, value))
    refuse(observation(),
           text == symbol.name ? ""
                               : concat(", so ", symbol.name, " = ", value),
           "; ", fileName, " allows ", describeRange(symbol));
  return value;
}

int64_t EntryChecks::read(const format::SymbolT &symbol,
                          const DLTensor &tensor) const {
  checkShape(symbol.argument, tensor);
  size_t bytes = elementBytes(tensor.dtype);
  uint64_t bits = 0;
  std::memcpy(&bits,
              static_cast<std::byte *>(checkMemory(symbol.argument, tensor)) +
                  symbol.dimension * bytes,
              bytes);
  int unused = 64 - tensor.dtype.bits;
  bits <<= unused;
  bool isSigned = tensor.dtype.code == kDLInt;
  int64_t value = isSigned ? static_cast<int64_t>(bits) >> unused
                           : static_cast<int64_t>(bits >> unused);
  if (!inRange(symbol, value) || (!isSigned && value < 0))
    refuse(nameOf(symbol.argument), " holds ", symbol.name, " = ",
           isSigned ? concat(value) : concat(bits >> unused), "; ", fileName,
           " allows ", describeRange(symbol));
  return value;
}

void EntryChecks::checkShape(Slot slot, const DLTensor &tensor) const {
  const format::TensorT &expected = declared(slot);
  for (size_t index = 0; index < expected.shape.size(); ++index) {
    const format::DimensionT &dimension = *expected.shape[index];
    if (tensor.shape[index] == sizes[dimension.size])
      continue;

    std::string observation =
        concat(nameOf(slot), " has size ", tensor.shape[index],
               " in dimension ", index, "; ", fileName, " expects ");
    std::vector<size_t> used = sizes.symbolsIn(dimension.size);
    if (used.empty())
      refuse(observation, sizes[dimension.size], ": ", describeType(expected));
    auto origin = [&](size_t number) {
      const format::SymbolT &symbol = *function.symbols[number];
      return concat(nameOf(symbol.argument), " has ", symbol.name, " = ",
                    symbols()[number],
                    symbol.origin == format::Origin::Element ? " in element "
                                                             : " in dimension ",
                    symbol.dimension);
    };
    refuse(observation, dimension.actual ? "room for " : dimension.text + " = ",
           sizes[dimension.size], ", because ", join(used, origin));
  }
}

std::optional<std::string>
EntryChecks::findBrokenConstraint(size_t count) const {
  for (const format::ConstraintT *constraint : constraints[count]) {
    if (sizes[constraint->condition] >= 0)
      continue;
    std::string message = constraint->message;
    for (size_t index = 0; index < constraint->values.size(); ++index)
      fillSlot(message, index, concat(sizes[constraint->values[index]]));
    return message;
  }
  return std::nullopt;
}

void EntryChecks::checkConstraints() const {
  if (std::optional<std::string> cause = findBrokenConstraint(entrySymbolCount))
    refuse(fileName, " does not allow ",
           entrySymbolCount == 0 ? "this call"
                                 : sizes.describeSymbols(entrySymbolCount),
           ": ", *cause);
}

bool EntryChecks::mayFit(std::span<const DLTensor> arguments) const {
  checkArgumentCount(arguments.size());
  for (Slot slot = 0; slot < arguments.size(); ++slot) {
    checkTypeAndRank(slot, arguments[slot]);
    const int64_t *given = arguments[slot].shape;
    for (const auto &dimension : declared(slot).shape) {
      const format::SizeNode &node = function.sizes[dimension->size];
      int64_t size = *given++;
      if ((node.kind() == format::SizeKind::Constant && node.a() != size) ||
          (node.kind() == format::SizeKind::Symbol &&
           !inRange(*function.symbols[node.a()], size)))
        return false;
    }
  }
  return true;
}

void EntryChecks::bindArguments(std::span<const DLTensor> arguments) {
  checkArgumentCount(arguments.size());
  for (Slot slot = 0; slot < arguments.size(); ++slot)
    checkTypeAndRank(slot, arguments[slot]);
  for (size_t index = 0; index < entrySymbolCount; ++index) {
    const format::SymbolT &symbol = *function.symbols[index];
    const DLTensor &source = arguments[symbol.argument];
    sizes.bind(index, symbol.origin == format::Origin::Element
                          ? read(symbol, source)
                          : solve(symbol, source.shape[symbol.dimension]));
  }
  for (Slot slot = 0; slot < arguments.size(); ++slot)
    checkShape(slot, arguments[slot]);
  checkConstraints();
}

void EntryChecks::bindSymbols(std::span<const int64_t> symbols) {
  if (symbols.size() != entrySymbolCount)
    refuse(fileName, " has ", counted(entrySymbolCount, "symbol"), ", but got ",
           counted(symbols.size(), "size"));
  for (size_t index = 0; index < symbols.size(); ++index) {
    const format::SymbolT &symbol = *function.symbols[index];
    if (!inRange(symbol, symbols[index]))
      refuse(symbol.name, " = ", symbols[index], " is out of range; ", fileName,
             " allows ", describeRange(symbol));
    sizes.bind(index, symbols[index]);
  }
  checkConstraints();
}

void EntryChecks::bindComputed(size_t number, int64_t value) {
  const format::SymbolT &symbol = *function.symbols.at(number);
  auto observation = [&] {
    return concat(function.name, " computed the size ", symbol.name, " = ",
                  value);
  };
  if (!inRange(symbol, value))
    fail(PLAIT_EXECUTION_FAILED, observation(), "; ", fileName, " allows ",
         describeRange(symbol));
  sizes.bind(number, value);
  if (std::optional<std::string> cause = findBrokenConstraint(number + 1))
    fail(PLAIT_EXECUTION_FAILED, observation(), ", which ", fileName,
         " does not allow: ", *cause);
}

//===-- Describing tensors ------------------------------------------------===//

int64_t EntryChecks::checkedBytes(Slot slot, const DLTensor &tensor) const {
  int64_t bytes = denseBytes(tensor);
  if (bytes >= 0)
    return bytes;
  refuse(nameOf(slot), " cannot have the shape [", join(shapeOf(tensor)), "]: ",
         std::ranges::min(shapeOf(tensor)) < 0
             ? "a size is negative"
             : "its size in bytes overflows 64 bits");
}

void EntryChecks::describe(Slot slot, DLTensor &tensor) const {
  const format::TensorT &expected = declared(slot);
  if (!expected.shape.empty() && !tensor.shape)
    refuse(nameOf(slot), " has a null shape; it needs room for ",
           counted(expected.shape.size(), "size"));
  tensor.device = {kDLCPU, 0};
  tensor.ndim = static_cast<int>(expected.shape.size());
  tensor.dtype = toDLPack(expected.type);
  tensor.strides = nullptr;
  tensor.byte_offset = 0;
  for (size_t index = 0; index < expected.shape.size(); ++index)
    tensor.shape[index] = sizes[expected.shape[index]->size];
  checkedBytes(slot, tensor);
}

void EntryChecks::describeArguments(std::span<DLTensor> arguments) const {
  checkArgumentCount(arguments.size());
  for (Slot slot = 0; slot < arguments.size(); ++slot)
    describe(slot, arguments[slot]);
}

void EntryChecks::describeResults(std::span<DLTensor> results) const {
  checkResultCount(results.size());
  for (size_t index = 0; index < results.size(); ++index)
    describe(function.arguments.size() + index, results[index]);
}

void EntryChecks::describeActualResults(std::span<DLTensor> results) const {
  describeResults(results);
  for (size_t index = 0; index < results.size(); ++index) {
    int64_t *size = results[index].shape;
    for (const auto &dimension : function.results[index]->shape) {
      if (dimension->actual)
        *size = std::clamp<int64_t>(sizes[*dimension->actual], 0, *size);
      ++size;
    }
  }
}

//===-- Memory ------------------------------------------------------------===//

void *EntryChecks::checkMemory(Slot slot, const DLTensor &tensor,
                               std::optional<int> gpu) const {
  DLDeviceType device = tensor.device.device_type;
  bool isOnGPU = gpu && device == kDLCUDA;
  if (isOnGPU && tensor.device.device_id != *gpu)
    refuse(nameOf(slot), " is on GPU ", tensor.device.device_id,
           ", but the call runs on GPU ", *gpu);
  if (!isOnGPU && device != kDLCPU && device != kDLCUDAHost)
    refuse(nameOf(slot), " is on a device of DLPack type ", device, "; ",
           fileName, " expects host memory (type ", kDLCPU, ")");
  if (checkedBytes(slot, tensor) == 0)
    return tensor.data;
  if (!tensor.data)
    refuse(nameOf(slot), " has null data");
  if (!isDense(tensor))
    refuse(nameOf(slot), " has strides [",
           join(std::span(tensor.strides, tensor.ndim)), "] for the shape [",
           join(shapeOf(tensor)), "]; it must be dense and row-major");
  return static_cast<std::byte *>(tensor.data) + tensor.byte_offset;
}

void EntryChecks::bindBuffer(Slot slot, const DLTensor &tensor,
                             std::optional<int> gpu) {
  buffers[places[slot]] = checkMemory(slot, tensor, gpu);
  auto begin = reinterpret_cast<uintptr_t>(buffers[places[slot]]);
  int64_t bytes = denseBytes(tensor);
  if (bytes == 0)
    return;
  extents.push_back({begin, begin + bytes, slot});
  if (auto first = reinterpret_cast<uintptr_t>(state.data());
      begin < first + state.size() && first < begin + bytes)
    refuse(nameOf(slot),
           " overlaps the session's state in memory; pass a copy");
}

void EntryChecks::checkOverlaps() {
  std::ranges::sort(extents, {}, &Extent::begin);
  // Of the extents so far, those that reach furthest.
  Extent anyTensor = {};
  Extent anyResult = {};
  for (const Extent &extent : extents) {
    const Extent &rival = isResult(extent.slot) ? anyTensor : anyResult;
    if (extent.begin < rival.end)
      refuse(nameOf(std::max(extent.slot, rival.slot)), " overlaps ",
             nameOf(std::min(extent.slot, rival.slot)), " in memory");
    if (extent.end > anyTensor.end)
      anyTensor = extent;
    if (isResult(extent.slot))
      anyResult = extent;
  }
}

std::span<void *const>
EntryChecks::bindBuffers(std::span<const DLTensor> arguments,
                         std::span<const DLTensor> results,
                         std::optional<int> gpu) {
  checkResultCount(results.size());
  extents.clear();
  Slot slot = 0;
  for (const DLTensor &argument : arguments)
    bindBuffer(slot++, argument, gpu);
  for (const DLTensor &result : results) {
    checkTypeAndRank(slot, result);
    checkShape(slot, result);
    bindBuffer(slot++, result, gpu);
  }
  checkOverlaps();
  return buffers;
}

} // namespace plait::runtime
