#include "Invent.h"

#include "Failure.h"
#include "llvm/ADT/StringExtras.h"

#include <random>
#include <utility>

using namespace llvm;

namespace plait::tool {

/// The symbol's element of a given input, or the size of one in a dimension
/// that is just this symbol.
static std::optional<int64_t>
findGivenSize(const plait_symbol_info &symbol, const Inputs &inputs,
              const plait_function_info &function) {
  if (const std::optional<Array> &source = inputs[symbol.argument];
      source && symbol.element >= 0 &&
      std::cmp_less(symbol.element, source->elementCount())) {
    APInt bits = source->get(symbol.element);
    return source->dtype().code == kDLUInt ? bits.tryZExtValue().value_or(0)
                                           : bits.trySExtValue().value_or(0);
  }
  for (auto [index, input] : enumerate(inputs)) {
    const plait_tensor_info &info = *function.arguments[index];
    if (!input || std::ssize(input->shape()) != info.rank)
      continue;
    for (auto [dimension, size] : enumerate(input->shape()))
      if (StringRef(symbol.name) == info.shape_text[dimension])
        return size;
  }
  return std::nullopt;
}

static std::vector<int64_t> chooseSizes(const Inputs &inputs,
                                        ArrayRef<std::string> requests,
                                        const plait_function_info &function) {
  std::vector<StringRef> names;
  std::vector<int64_t> sizes;
  for (const auto *symbol : ArrayRef(function.symbols, function.symbol_count)) {
    names.emplace_back(symbol->name);
    sizes.push_back(
        findGivenSize(*symbol, inputs, function).value_or(symbol->typical));
  }

  for (StringRef request : requests) {
    auto [left, right] = request.rsplit('=');
    StringRef name = left.trim();
    int64_t size = 0;
    if (!to_integer(right.trim(), size, 10))
      fail(WrongUsage, "--size takes NAME=N, but got '{0}'", request);
    auto found = find(names, name);
    if (found == names.end())
      fail(Refused, "--size names '{0}', but {1} has {2}", name, function.name,
           names.empty() ? "no symbols" : "the symbols " + join(names, ", "));
    if (int64_t given = findGivenSize(*function.symbols[found - names.begin()],
                                      inputs, function)
                            .value_or(size);
        given != size)
      fail(Refused, "--size says {0} = {1}, but the inputs have {0} = {2}",
           name, size, given);
    sizes[found - names.begin()] = size;
  }
  return sizes;
}

/// Floats and real parts are random in (0, 1].
static void fillWithPlausibleValues(Array &array, Integers integers,
                                    std::mt19937 &random) {
  constexpr size_t kPeriod = 4099;
  const fltSemantics *semantics = floatSemantics(array.dtype());
  unsigned limit =
      array.dtype().code == PLAIT_DL_BOOL || array.dtype().bits < 4 ? 2 : 8;
  auto invent = [&] {
    if (!semantics)
      return APInt(array.dtype().bits,
                   integers == Integers::Ones ? 1 : random() % limit);
    APFloat value((random() % 256 + 1) / 256.0);
    bool losesInfo = false;
    value.convert(*semantics, APFloat::rmNearestTiesToEven, &losesInfo);
    return value.bitcastToAPInt().zext(array.dtype().bits);
  };
  for (size_t index = 0; index < array.elementCount(); ++index)
    array.set(index, index < kPeriod ? invent() : array.get(index - kPeriod));
}

std::vector<Array> inventMissing(Inputs inputs, ArrayRef<std::string> sizes,
                                 Integers integers, plait_session *session,
                                 const plait_function_info &function) {
  std::vector<int64_t> values = chooseSizes(inputs, sizes, function);
  if (all_of(inputs, isGiven))
    return requireAll(std::move(inputs), function);

  Blanks blanks({function.arguments, function.argument_count});
  check(plait_session_argument_shapes(session, &function, values.data(),
                                      values.size(), blanks.tensors.data(),
                                      blanks.tensors.size()));
  std::mt19937 random;
  for (auto [index, input] : enumerate(inputs)) {
    if (input)
      continue;
    fillWithPlausibleValues(input.emplace(blanks.allocate(index)), integers,
                            random);
    // An element that is a size must have its symbol's value.
    for (auto [symbol, value] :
         zip(ArrayRef(function.symbols, function.symbol_count), values))
      if (symbol->argument == index && symbol->element >= 0)
        input->set(symbol->element,
                   APInt(input->dtype().bits, value, /*isSigned=*/true,
                         /*implicitTrunc=*/true));
  }
  return requireAll(std::move(inputs), function);
}

} // namespace plait::tool
