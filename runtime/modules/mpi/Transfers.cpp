#include "modules/mpi/Transfers.h"

#include "Error.h"

#include <algorithm>
#include <array>
#include <climits>
#include <cstring>
#include <numeric>

namespace plait::runtime::mpi {
namespace {

using format::Transfer;
using Kind = Transfer::Kind;

constexpr int kAlertTag = 0, kPermuteTag = 1, kFirstChannelTag = 2;

/// Some bytes, as MPI counts them.
struct Elements {
  int count;
  Handle type;
};

Elements countElements(int64_t bytes, int64_t width, Handle type) {
  if (bytes / width > INT_MAX)
    fail(PLAIT_UNSUPPORTED, "a message has ", bytes / width,
         " elements, but MPI's limit is ", INT_MAX);
  return {static_cast<int>(bytes / width), type};
}

Elements toMove(int64_t bytes) {
  return bytes > INT_MAX && bytes % 8 == 0
             ? countElements(bytes, 8, constants().i64)
             : countElements(bytes, 1, constants().byte);
}

Elements toCombine(int64_t bytes, Transfer::Element element) {
  using enum Transfer::Element;
  const Constants &all = constants();
  return element == I32 || element == F32
             ? countElements(bytes, 4, element == I32 ? all.i32 : all.f32)
             : countElements(bytes, 8, element == I64 ? all.i64 : all.f64);
}

Handle combinerOf(const Transfer &transfer) {
  using enum Transfer::Combiner;
  return transfer.combiner == Sum   ? constants().sum
         : transfer.combiner == Min ? constants().min
                                    : constants().max;
}

/// Of what one member gives or gets.
Elements elementsOf(const Transfer &transfer, int64_t bytes, int members) {
  if (transfer.kind == Kind::ReduceScatter || transfer.kind == Kind::AllToAll)
    bytes /= members;
  return transfer.kind == Kind::AllReduce ||
                 transfer.kind == Kind::ReduceScatter
             ? toCombine(bytes, transfer.element)
             : toMove(bytes);
}

/// Never shrinks, so that a warm call allocates nothing.
std::byte *roomIn(std::vector<std::byte> &buffer, int64_t bytes) {
  if (std::ssize(buffer) < bytes)
    buffer = std::vector<std::byte>(bytes);
  return buffer.data();
}

} // namespace

Transfers::Transfers(Handle team) : team(team) { MPI_Comm_rank(team, &rank); }

const Transfers::Group &Transfers::groupFor(const format::GroupsT &table) {
  for (const auto &group : groups)
    if (group->table.width == table.width && group->table.ranks == table.ranks)
      return *group;
  auto place = static_cast<int>(std::ranges::find(table.ranks, rank) -
                                table.ranks.begin());
  bool isMember = place < std::ssize(table.ranks);
  auto width = static_cast<int>(table.width);
  Group group = {table, 0, 0, place % width};
  MPI_Comm_split(everyone, isMember ? place / width : kUndefined,
                 group.position, &group.members);
  if (isMember)
    MPI_Comm_size(group.members, &group.size);
  else
    group.members = 0;
  return *groups.emplace_back(std::make_unique<Group>(group));
}

void Transfers::begin(const format::BodyT &body) {
  traffic = {};
  unreceived = 0;
  if (everyone == 0)
    MPI_Comm_dup(team, &everyone);
  routes.clear();
  for (const auto &table : body.groups)
    routes.push_back(&groupFor(*table));
}

//===-- Failing -----------------------------------------------------------===//

void Transfers::listen(Handle communicator) {
  int hasAlert = 0;
  Status status = {};
  MPI_Iprobe(constants().anySource, kAlertTag, communicator, &hasAlert,
             &status);
  if (hasAlert != 0)
    throw StoppedByAnother();
}

void Transfers::alertOthers() noexcept try {
  auto alert = [](Handle communicator) {
    int size = 0;
    MPI_Comm_size(communicator, &size);
    for (int other = 0; other < size; ++other) {
      Handle request = 0;
      MPI_Isend(nullptr, 0, constants().byte, other, kAlertTag, communicator,
                &request);
      MPI_Request_free(&request);
    }
  };
  if (everyone != 0)
    alert(everyone);
  for (const Group *group : routes)
    if (group->members != 0)
      alert(group->members);
} catch (const std::exception &error) {
  warn("cannot tell the other ranks of a failure: ", error.what());
}

/// A communicator that was freed could hand its stale messages to a new one.
void Transfers::abandon() {
  std::ranges::move(slots, std::back_inserter(abandoned));
  std::erase_if(abandoned, [](const auto &slot) {
    return slot->sending.hasEnded() && slot->receiving.hasEnded();
  });
  slots.clear();
  routes.clear();
  groups.clear();
  everyone = 0;
  underWay = 0;
}

void Transfers::attend() {
  constexpr std::chrono::milliseconds kListenEvery{10};
  for (size_t next = 0; underWay > 0 && next < slots.size(); ++next) {
    Slot &slot = *slots[next];
    bool isSent = slot.sending.isDone();
    slot.receiving.isDone();
    if (isSent && slot.state == Slot::Sent) {
      slot.state = Slot::Free;
      --underWay;
    }
  }
  if (auto now = std::chrono::steady_clock::now();
      now - listened > kListenEvery) {
    listened = now;
    listen(everyone);
  }
}

void Transfers::end() {
  for (const auto &slot : slots) {
    slot->sending.wait();
    slot->state = Slot::Free;
  }
  underWay = 0;
}

//===-- Moving data -------------------------------------------------------===//

Transfers::Slot &Transfers::freeSlot() {
  for (const auto &slot : slots) {
    if (slot->state == Slot::Sent && slot->sending.isDone()) {
      slot->state = Slot::Free;
      --underWay;
    }
    if (slot->state == Slot::Free)
      return *slot;
  }
  return *slots.emplace_back(std::make_unique<Slot>());
}

void Transfers::startCollective(const Transfer &transfer, Slot &slot,
                                int64_t bytes, int root) {
  const Group &group = *routes.at(transfer.route);
  if (group.members == 0)
    return;
  auto [count, type] = elementsOf(transfer, bytes, group.size);
  slot.rows = transfer.kind == Kind::AllGather ? group.size : 1;
  bool isInPlace =
      transfer.kind == Kind::AllReduce || transfer.kind == Kind::Broadcast;
  std::byte *input = slot.input.data(),
            *output =
                isInPlace ? input : roomIn(slot.output, bytes * slot.rows);
  slot.result = output;
  if (transfer.kind == Kind::Broadcast && (root < 0 || root >= group.size))
    fail(PLAIT_EXECUTION_FAILED, "the root of a broadcast is ", root,
         ", but its group has the positions 0..", group.size - 1);
  if (bytes == 0)
    return;
  Handle members = group.members, *request = slot.receiving.start();
  switch (transfer.kind) {
  case Kind::AllReduce:
    return MPI_Iallreduce(constants().inPlace, output, count, type,
                          combinerOf(transfer), members, request);
  case Kind::ReduceScatter:
    return MPI_Ireduce_scatter_block(input, output, count, type,
                                     combinerOf(transfer), members, request);
  case Kind::AllGather:
    return MPI_Iallgather(input, count, type, output, count, type, members,
                          request);
  case Kind::AllToAll:
    return MPI_Ialltoall(input, count, type, output, count, type, members,
                         request);
  default:
    return MPI_Ibcast(output, count, type, root, members, request);
  }
}

void Transfers::startPair(const Transfer &transfer, Slot &slot, int64_t bytes,
                          int source, int target) {
  int tag = transfer.kind == Kind::Permute
                ? kPermuteTag
                : kFirstChannelTag + static_cast<int>(transfer.route);
  if (source >= 0 && transfer.kind != Kind::Send) {
    slot.source = source;
    slot.expectedBytes =
        transfer.kind == Kind::Receive ? transfer.expectedBytes : bytes;
    std::byte *output = roomIn(slot.output, slot.expectedBytes);
    auto [count, type] = toMove(slot.expectedBytes);
    MPI_Irecv(output, count, type, source, tag, everyone,
              slot.receiving.start());
    slot.result = output;
    slot.rows = 1;
    --unreceived;
  }
  if (target >= 0 && transfer.kind != Kind::Receive) {
    auto [count, type] = toMove(bytes);
    MPI_Isend(slot.input.data(), count, type, target, tag, everyone,
              slot.sending.start());
    ++unreceived;
  }
}

void Transfers::start(const Transfer &transfer, Tensors inputs) {
  Slot &slot = freeSlot();
  int64_t bytes = std::reduce(inputs.bytes, inputs.bytes + inputs.count);
  std::byte *next = roomIn(slot.input, bytes);
  for (int64_t number = 0; number < inputs.count; ++number)
    next = std::copy_n(static_cast<const std::byte *>(inputs.buffers[number]),
                       inputs.bytes[number], next);
  std::array<int32_t, 2> peers = {};
  if (transfer.hasPeers())
    std::memcpy(peers.data(), inputs.buffers[inputs.count], sizeof(peers));

  slot.state = transfer.kind == Kind::Send ? Slot::Sent : Slot::Started;
  slot.number = transfer.number;
  slot.rows = 0;
  slot.source = -1;
  ++underWay;
  if (transfer.isCollective())
    startCollective(transfer, slot, bytes, peers[0]);
  else
    startPair(transfer, slot, bytes, peers[0], peers[1]);
  if (transfer.isCollective() || (peers[1] >= 0 && transfer.inputs > 0))
    countMessage(bytes);
}

void Transfers::finish(const Transfer &transfer, Tensors outputs,
                       format::CallContext &call) {
  auto found = std::ranges::find_if(slots, [&](const auto &slot) {
    return slot->state == Slot::Started && slot->number == transfer.number;
  });
  if (found == slots.end())
    fail(PLAIT_EXECUTION_FAILED, "a transfer is awaited, but has not started");
  Slot &slot = **found;
  // A message that is left unfinished would keep its receiver waiting while
  // this rank computes.
  for (Request *request : {&slot.receiving, &slot.sending})
    request->wait([&] {
      if (call.poll(&call) != 0)
        std::rethrow_exception(static_cast<ModuleContext &>(call).failure);
    });
  if (slot.source >= 0) {
    auto [expected, type] = toMove(slot.expectedBytes);
    int count = 0;
    MPI_Get_count(&slot.receiving.status, type, &count);
    if (count != expected)
      fail(PLAIT_EXECUTION_FAILED, "rank ", slot.source,
           " has sent less than the ", counted(slot.expectedBytes, "byte"),
           " that are to be received");
  }

  // Each output of a gather has a row for each member of the widest group.
  int64_t rows = transfer.kind == Kind::AllGather
                     ? routes.at(transfer.route)->table.width
                     : 1;
  const std::byte *next = slot.result;
  for (int64_t row = 0; row < rows; ++row)
    for (int64_t number = 0; number < outputs.count; ++number) {
      int64_t bytes = outputs.bytes[number] / rows;
      auto *target =
          static_cast<std::byte *>(outputs.buffers[number]) + row * bytes;
      if (row < slot.rows)
        std::copy_n(std::exchange(next, next + bytes), bytes, target);
      else
        std::fill_n(target, bytes, std::byte{0});
    }
  slot.state = Slot::Free;
  --underWay;
}

/// Once it returns, every member is certain to make the next collective. So it
/// heeds only alerts from members, each of which has failed before coming here.
void Transfers::awaitMembers(const Group &group, int64_t bytes) {
  Slot &slot = freeSlot();
  std::array<int64_t, 2> extremes = {bytes, -bytes};
  std::byte *room = roomIn(slot.input, sizeof(extremes));
  std::memcpy(room, extremes.data(), sizeof(extremes));
  slot.state = Slot::Started;
  MPI_Iallreduce(constants().inPlace, room, extremes.size(), constants().i64,
                 constants().max, group.members, slot.receiving.start());
  slot.receiving.wait([&] { listen(group.members); });
  slot.state = Slot::Free;
  std::memcpy(extremes.data(), room, sizeof(extremes));
  if (extremes[0] != -extremes[1])
    fail(PLAIT_EXECUTION_FAILED, "the members of a collective bring from ",
         -extremes[1], " to ", extremes[0],
         " bytes, but must bring equally many");
}

/// A blocking collective on the call's own buffers, which spares the copies.
void Transfers::runWithoutCopies(const Transfer &transfer, const Group &group,
                                 Tensors inputs, Tensors outputs) {
  // Nothing may fail between the wait and the collective.
  auto [count, type] = elementsOf(transfer, inputs.bytes[0], group.size);
  awaitMembers(group, inputs.bytes[0]);
  countMessage(inputs.bytes[0]);
  void *input = inputs.buffers[0], *output = outputs.buffers[0];
  switch (transfer.kind) {
  case Kind::AllReduce:
    return MPI_Allreduce(input, output, count, type, combinerOf(transfer),
                         group.members);
  case Kind::ReduceScatter:
    return MPI_Reduce_scatter_block(input, output, count, type,
                                    combinerOf(transfer), group.members);
  case Kind::AllGather:
    std::fill(static_cast<std::byte *>(output) + inputs.bytes[0] * group.size,
              static_cast<std::byte *>(output) + outputs.bytes[0],
              std::byte{0});
    return MPI_Allgather(input, count, type, output, count, type,
                         group.members);
  default:
    return MPI_Alltoall(input, count, type, output, count, type, group.members);
  }
}

void Transfers::run(const Transfer &transfer, Tensors inputs, Tensors outputs,
                    format::CallContext &call) {
  if (transfer.isCollective()) {
    const Group &group = *routes.at(transfer.route);
    if (!transfer.hasPeers() && inputs.count == 1 &&
        inputs.bytes[0] > format::kSmallMessageBytes)
      return runWithoutCopies(transfer, group, inputs, outputs);
    if (transfer.comparesSizes != 0 && group.members != 0)
      awaitMembers(group, inputs.bytes[0]);
  }
  // No pair of a `start` and a `finish` has this number.
  Transfer alone = transfer;
  alone.number = -1;
  start(alone, inputs);
  if (transfer.kind != Kind::Send)
    finish(alone, outputs, call);
}

} // namespace plait::runtime::mpi
