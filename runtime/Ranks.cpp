#include "Ranks.h"

#include "Shards.h"
#include "Tensors.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <cstring>

namespace plait::runtime {
namespace {

std::exception_ptr problemOf(auto action) {
  try {
    action();
    return nullptr;
  } catch (const std::exception &) {
    return std::current_exception();
  }
}

uint64_t hash(std::span<const int64_t> numbers, uint64_t seed) {
  return XXH3_64bits_withSeed(numbers.data(), numbers.size_bytes(), seed);
}

/// The header holds the checksum of everything else. Ranks that have compiled
/// the same program may differ in its source's path, and in how a handler's
/// configuration names a callback.
uint64_t checksumOf(const Executable &executable) {
  format::HeaderT header;
  format::GetHeader(executable.bytes().data() + sizeof(format::Preamble))
      ->UnPackTo(&header);
  header.kernels.clear();
  for (const auto &call : header.custom_calls)
    call->config.clear();
  for (const auto &segment : header.segments)
    segment->offset = 0;
  flatbuffers::FlatBufferBuilder builder;
  builder.Finish(format::Header::Pack(builder, &header));
  return XXH3_64bits(builder.GetBufferPointer(), builder.GetSize());
}

std::byte *elementsOf(const DLTensor &tensor, std::string_view name) {
  if (tensor.ndim < 0 || (tensor.ndim > 0 && !tensor.shape) ||
      !typeName(tensor.dtype) || denseBytes(tensor) < 0 ||
      tensor.device.device_type != kDLCPU ||
      (denseBytes(tensor) > 0 && (!tensor.data || !isDense(tensor))))
    refuse(name, " must be a dense, row-major tensor in host memory");
  return static_cast<std::byte *>(tensor.data) + tensor.byte_offset;
}

} // namespace

mpi::Team &Ranks::getTeam() {
  if (checksum == 0)
    checksum = checksumOf(executable);
  return team ? *team : *(team = &mpi::Team::of({}));
}

void Ranks::checkCount(size_t function) const {
  const plait_mesh_info *mesh = executable.info().functions[function]->mesh;
  if (mesh && mesh->is_replicated == 0 && mesh->ranks != team->size)
    refuse(executable.info().name, " is compiled for ",
           counted(mesh->ranks, "rank"), ", but is run on ", team->size,
           "; start it with mpirun -n ", mesh->ranks);
}

void Ranks::agreeOn(const Call &call, std::exception_ptr problem) {
  auto describe = [&] {
    const format::FunctionT &function =
        *executable.header().functions[call.function];
    std::string text = concat(call.body ? "calls " : "has ", function.name);
    for (size_t number = 0; number < call.symbols.size(); ++number)
      text +=
          concat(number == 0 ? " with " : ", ", function.symbols[number]->name,
                 " = ", call.symbols[number]);
    return concat(text, " of ", executable.info().name, " (checksum ", std::hex,
                  checksum, ")");
  };
  std::array<int64_t, 2> what = {static_cast<int64_t>(call.function),
                                 call.body != nullptr};
  team->meet({hash(call.symbols, hash(what, checksum)), std::ref(describe),
              std::move(problem)});
}

int Ranks::join(size_t function) {
  mpi::Team::Turn turn(getTeam());
  agreeOn({function}, problemOf([&] { checkCount(function); }));
  return team->rank;
}

void Ranks::decline(const std::string &reason) {
  mpi::Team::Turn turn(getTeam());
  problemOf(
      [&] { team->meet({.problem = problemOf([&] { refuse(reason); })}); });
}

void Ranks::call(size_t function, const std::function<Call()> &check,
                 const std::function<void(mpi::Transfers &)> &run) {
  mpi::Team::Turn turn(getTeam());
  Call checked;
  std::exception_ptr problem = problemOf([&] {
    checkCount(function);
    checked = check();
  });
  agreeOn(checked, problem);

  mpi::Transfers &transfers = team->transfers;
  problem = problemOf([&] {
    transfers.begin(*checked.body);
    run(transfers);
  });
  traffic = transfers.traffic;
  if (problem)
    transfers.alertOthers();
  try {
    team->meet({.problem = problem, .unreceived = transfers.unreceived});
    transfers.end();
  } catch (...) {
    transfers.abandon();
    throw;
  }
}

void Ranks::gather(const plait_sharding_info *sharding, const DLTensor &shard,
                   int root, const DLTensor *whole) {
  mpi::Team::Turn turn(getTeam());
  bool receives = root == PLAIT_EVERY_RANK || root == team->rank;
  std::byte *own = nullptr;
  std::vector<std::byte> theirs;
  // The first rank that has each shard.
  std::vector<int> holders(1, 0);
  auto describe = [&] {
    return concat("gathers ", describeType(shard), " for ",
                  root < 0 ? "every rank" : concat("rank ", root));
  };
  mpi::Vote vote = {.describe = std::ref(describe)};
  vote.problem = problemOf([&] {
    own = elementsOf(shard, "the shard");
    if (root < PLAIT_EVERY_RANK || root >= team->size)
      refuse("the root is ", root, ", but the ranks are 0..", team->size - 1);
    if (sharding) {
      if (sharding->ranks != team->size)
        refuse("the sharding is for ", counted(sharding->ranks, "rank"),
               ", but there are ", team->size);
      holders.resize(countShards(*sharding));
      for (int rank = team->size; rank-- > 0;)
        holders[sharding->shards[rank]] = rank;
    }
    if (receives) {
      if (!whole)
        refuse("the parameter `whole` is null");
      elementsOf(*whole, "the whole");
      checkWhole(sharding, shard, *whole);
      theirs.resize(denseBytes(shard));
    }
    std::array<int64_t, 3> what = {root, denseBytes(shard),
                                   std::ssize(holders)};
    vote.key =
        XXH3_64bits_withSeed(holders.data(), holders.size() * sizeof(int),
                             hash(shapeOf(shard), hash(what, 0)));
  });
  team->meet(vote);

  for (int64_t number = 0; int holder : holders) {
    std::byte *data = holder == team->rank ? own : theirs.data();
    team->hand(data, denseBytes(shard), holder, root);
    if (receives && sharding)
      placeShard(*sharding, number, data, *whole);
    else if (receives)
      std::memmove(elementsOf(*whole, ""), data, denseBytes(shard));
    ++number;
  }
}

} // namespace plait::runtime
