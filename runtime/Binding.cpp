#include "Binding.h"

#include "Error.h"
#include "Tensors.h"
#include "format/NarrowIntegers.h"

#include <algorithm>

namespace plait::runtime {

/// Its type and shape, where bytes count as the narrower integers that are
/// wanted.
static std::string describeWeight(DLTensor weight, format::ElementType wanted,
                                  const std::string &name) {
  DLDataType narrow = toDLPack(wanted);
  if (narrow.bits < 8 && narrow.code <= kDLUInt &&
      sameType(weight.dtype, {narrow.code, 8, 1})) {
    if (auto problem =
            format::findTooWide({static_cast<const uint8_t *>(weight.data),
                                 static_cast<size_t>(denseBytes(weight))},
                                narrow.bits, narrow.code == kDLInt))
      refuse("the weight for ", name, " ", *problem);
    weight.dtype = narrow;
  }
  return describeType(weight);
}

static void checkWeight(const format::FunctionT &function, size_t number,
                        const DLTensor &weight) {
  const format::TensorT &argument = *function.arguments[number];
  std::string name =
      argument.name.empty() ? concat("arg", number) : argument.name;
  if (describeWeight(weight, argument.type, name) != describeType(argument))
    refuse("the weight for ", name, " is ", describeType(weight), "; ",
           function.name, " expects ", describeType(argument));
  for (const auto &symbol : function.symbols)
    if (symbol->origin == format::Origin::Element && symbol->argument == number)
      refuse("the weight for ", name, " decides the size ", symbol->name,
             ", so it must be given when compiling");
}

static void checkFirstValue(const format::StateT &state,
                            const DLTensor &weight) {
  DLTensor expected = viewOfState(state);
  if (describeWeight(weight, state.type, state.name) != describeType(expected))
    refuse("the weight for ", state.name, " is ", describeType(weight),
           "; the state is ", describeType(expected));
}

static const DLTensor &cut(const DLTensor &whole,
                           const format::ShardingT &sharding,
                           const std::string &name, ShardsOfWeights &shards) {
  std::vector<const char *> axes(sharding.axes.size());
  std::ranges::transform(sharding.axes, axes.begin(),
                         [](const std::string &text) { return text.c_str(); });
  plait_sharding_info info = describeSharding(sharding, axes.data());
  return shards.all.emplace_back(info, shardOfRank(info, *shards.rank),
                                 concat("the weight for ", name), whole);
}

std::vector<const DLTensor *>
bindWeights(format::FunctionT &function, const format::HeaderT &header,
            const Weights &weights, std::span<const DLTensor *> firstValues,
            ShardsOfWeights &shards) {
  std::vector<std::string> names;
  names.reserve(function.arguments.size());
  for (const auto &argument : function.arguments)
    names.push_back(argument->name);
  for (uint32_t state : function.states)
    names.push_back(header.states[state]->name);
  std::vector<const DLTensor *> found = weights.match(names);

  size_t count = function.arguments.size();
  for (size_t place = count; uint32_t state : function.states)
    if (const DLTensor *weight = found[place++]) {
      checkFirstValue(*header.states[state], *weight);
      firstValues[state] = weight;
    }
  found.resize(count);
  for (size_t number = count; number-- > 0;) {
    if (!found[number])
      continue;
    if (const auto &sharding = function.arguments[number]->sharding;
        sharding && shards.rank)
      found[number] = &cut(*found[number], *sharding, names[number], shards);
    checkWeight(function, number, *found[number]);
    function.arguments.erase(function.arguments.begin() + number);
    for (const auto &symbol : function.symbols)
      symbol->argument -= symbol->argument > number;
    function.tree.clear();
  }
  return found;
}

} // namespace plait::runtime
