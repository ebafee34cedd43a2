#include "Executor/Meshes.h"

#include "StableHLO/IR/Processes.h"

using namespace mlir;

namespace plait::executor {

using stablehlo::Distribution;

static format::ShardingT describe(stablehlo::ShardingAttr attribute) {
  format::ShardingT sharding;
  sharding.parts = attribute.getParts().asArrayRef();
  for (StringRef axes : attribute.getAxes().getAsValueRange<StringAttr>())
    sharding.axes.emplace_back(axes);
  sharding.shards.resize(attribute.getHolders().size());
  for (const auto &copy : stablehlo::rowsOf(attribute.getHolders()))
    for (auto [shard, rank] : llvm::enumerate(copy))
      sharding.shards[rank] = static_cast<int32_t>(shard);
  return sharding;
}

static format::ShardingT describeStack(int64_t ranks, size_t dimensions) {
  format::ShardingT sharding;
  sharding.parts = {ranks};
  sharding.parts.resize(dimensions + 1, 1);
  sharding.axes = {"rank"};
  sharding.axes.resize(dimensions + 1);
  llvm::append_range(sharding.shards, llvm::seq(static_cast<int32_t>(ranks)));
  sharding.is_stacked = true;
  return sharding;
}

void describeMesh(ExportOp entry, format::FunctionT &function) {
  auto distribution = Distribution::from(entry.getDistributionAttr());
  if (!distribution)
    return;
  function.mesh = std::make_unique<format::MeshT>();
  for (stablehlo::MeshAxisAttr axis : distribution->mesh.getAxes()) {
    function.mesh->axes.emplace_back(axis.getName());
    function.mesh->sizes.push_back(axis.getSize());
  }
  function.mesh->is_replicated =
      distribution->kind == Distribution::Kind::Replicated;
  function.mesh->needs_mpi = distribution->needsMPI;

  const Attribute *next = entry.getShardingsAttr().begin();
  for (const auto *tensors : {&function.arguments, &function.results})
    for (const auto &tensor : *tensors)
      if (auto sharding = dyn_cast<stablehlo::ShardingAttr>(*next++);
          stablehlo::isSplit(sharding))
        tensor->sharding =
            std::make_unique<format::ShardingT>(describe(sharding));
      else if (distribution->kind == Distribution::Kind::Stacked)
        tensor->sharding = std::make_unique<format::ShardingT>(
            describeStack(distribution->ranks(), tensor->shape.size()));
}

bool areSpreadAlike(ExportOp a, ExportOp b) {
  auto first = Distribution::from(a.getDistributionAttr()),
       second = Distribution::from(b.getDistributionAttr());
  if (!first || !second)
    return !first && !second;
  return first->kind == second->kind && first->mesh == second->mesh &&
         first->needsMPI == second->needsMPI &&
         a.getShardingsAttr() == b.getShardingsAttr();
}

std::vector<std::unique_ptr<format::GroupsT>> describeGroups(ExportOp entry) {
  std::vector<std::unique_ptr<format::GroupsT>> all;
  if (auto distribution = Distribution::from(entry.getDistributionAttr()))
    for (Attribute attribute : distribution->groups) {
      auto table = cast<DenseIntElementsAttr>(attribute);
      format::GroupsT &groups = append(all);
      groups.width = table.getType().getDimSize(1);
      llvm::append_range(groups.ranks, table.getValues<int64_t>());
    }
  return all;
}

} // namespace plait::executor
