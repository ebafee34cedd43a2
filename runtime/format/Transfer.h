// How generated code moves data between ranks. Files depend on this, so values
// and fields are only ever appended.

#pragma once

#include <cstdint>

namespace plait::format {

/// Gives this rank, as an i32.
inline constexpr char kRank[] = "mpi.rank";
/// Each of these takes a `Transfer` as its options. Its operands and results
/// are vectors of bytes, and each list ends in a boolean that orders effects.
/// `start` copies the inputs, so only `finish` writes outputs; `run` does both.
inline constexpr char kRunTransfer[] = "mpi.run";
inline constexpr char kStartTransfer[] = "mpi.start";
inline constexpr char kFinishTransfer[] = "mpi.finish";

struct Transfer {
  // NOLINTBEGIN(performance-enum-size): options have 64 bits.
  enum class Kind : int64_t {
    /// These two take any number of inputs.
    AllReduce,
    AllGather,
    ReduceScatter,
    AllToAll,
    /// From here on, two i32 follow the inputs: the source and the target, or
    /// -1 for none. A broadcast's source is a position in its group.
    Broadcast,
    Permute,
    /// It has no `finish`.
    Send,
    Receive,
  };
  enum class Combiner : int64_t { Sum, Min, Max };
  enum class Element : int64_t { I32, I64, F32, F64 };
  // NOLINTEND(performance-enum-size)

  bool isCollective() const { return kind <= Kind::Broadcast; }
  bool hasPeers() const { return kind >= Kind::Broadcast; }
  bool operator==(const Transfer &) const = default;

  Kind kind;
  /// For a collective one of the body's `groups`, and else a channel.
  int64_t route = 0;
  Combiner combiner = Combiner::Sum;
  Element element = Element::I32;
  int64_t inputs = 1;
  /// The bytes of a `Receive`.
  int64_t expectedBytes = 0;
  /// Whether the size depends on data, so that the ranks must compare theirs.
  int64_t comparesSizes = 0;
  /// Pairs a `start` with its `finish`.
  int64_t number = 0;
};

/// Up to this size a message costs its latency, and copying it costs nothing.
inline constexpr int64_t kSmallMessageBytes = 64L * 1024;
/// MPI promises no larger tags.
inline constexpr int64_t kMaxChannels = 32000;

} // namespace plait::format
