// What a session does together with other processes.

#pragma once

#include "Arrays.h"

#include <vector>

namespace plait::python {

/// Tells the other ranks of the error that keeps this one from a call.
void decline(plait_session *session, nb::handle error);

/// The slices of a whole that are a rank's shard.
nb::tuple locateShard(const plait_sharding_info &sharding, int rank,
                      const nb::bytes &name, const std::vector<int64_t> &whole);

/// The whole, from the bytes and the shape of a shard, or None unless this rank
/// `receives` it.
nb::object gather(plait_session *session, const plait_tensor_info &info,
                  const void *bytes, const std::vector<int64_t> &shape,
                  int root, bool receives);

} // namespace plait::python
