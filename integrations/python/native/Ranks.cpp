#include "Ranks.h"

#include "plait/plait.hpp"

namespace plait::python {

void decline(plait_session *session, nb::handle error) {
  auto reason = nb::cast<nb::bytes>(
      nb::str(error).attr("encode")("utf-8", "backslashreplace"));
  const char *text = reason.c_str();
  nb::gil_scoped_release release;
  plait_error_destroy(plait_session_decline(session, text));
}

nb::tuple locateShard(const plait_sharding_info &sharding, int rank,
                      const nb::bytes &name,
                      const std::vector<int64_t> &whole) {
  std::vector<int64_t> starts(whole.size()), sizes(whole.size());
  check(plait_locate_shard(&sharding, rank, name.c_str(),
                           static_cast<int32_t>(whole.size()), whole.data(),
                           starts.data(), sizes.data()));
  nb::list index;
  for (size_t dimension = 0; dimension < whole.size(); ++dimension)
    if (dimension == 0 && sharding.is_stacked != 0)
      index.append(starts[0]);
    else
      index.append(
          nb::slice(starts[dimension], starts[dimension] + sizes[dimension]));
  return nb::tuple(index);
}

nb::object gather(plait_session *session, const plait_tensor_info &info,
                  const void *bytes, const std::vector<int64_t> &shape,
                  int root, bool receives) {
  const plait_sharding_info &sharding = *info.sharding;
  DLTensor shard = view(bytes, info.dtype, shape);
  std::vector<int64_t> sizes = shape;
  sizes.insert(sizes.begin(), sharding.is_stacked, 1);
  // The runtime refuses a shard that has too few dimensions, or too many.
  sizes.resize(sharding.ndim);
  for (size_t dimension = 0; dimension < sizes.size(); ++dimension)
    sizes[dimension] *= sharding.parts[dimension];
  DLTensor whole = view(nullptr, info.dtype, sizes);
  nb::object array = nb::none();
  try {
    if (receives)
      array = allocateResult(whole);
  } catch (const nb::python_error &error) {
    decline(session, error.value());
    throw;
  }
  checkWithoutGIL([&] {
    return plait_session_gather(session, &sharding, &shard, root, &whole);
  });
  return array;
}

} // namespace plait::python
