#include "modules/mpi/Library.h"

#include "Error.h"

#include <dlfcn.h>
#include <sched.h>

namespace plait::runtime::mpi {

static Constants findConstants() {
  library.open();
  auto address = [](const char *name) {
    return reinterpret_cast<Handle>(dlsym(RTLD_DEFAULT, name));
  };
  // NOLINTBEGIN(performance-no-int-to-ptr)
  if (Handle world = address("ompi_mpi_comm_world"))
    return {.world = world,
            .self = address("ompi_mpi_comm_self"),
            .returnErrors = address("ompi_mpi_errors_return"),
            .noInfo = address("ompi_mpi_info_null"),
            .byte = address("ompi_mpi_byte"),
            .i32 = address("ompi_mpi_int32_t"),
            .i64 = address("ompi_mpi_int64_t"),
            .f32 = address("ompi_mpi_float"),
            .f64 = address("ompi_mpi_double"),
            .sum = address("ompi_mpi_op_sum"),
            .min = address("ompi_mpi_op_min"),
            .max = address("ompi_mpi_op_max"),
            .inPlace = reinterpret_cast<void *>(1),
            .anySource = -1,
            .sharesMemory = 0,
            .hasIntHandles = false};
  if (address("MPIR_Dup_fn"))
    return {.world = 0x44000000,
            .self = 0x44000001,
            .returnErrors = 0x54000001,
            .noInfo = 0x1c000000,
            .byte = 0x4c00010d,
            .i32 = 0x4c000439,
            .i64 = 0x4c00083a,
            .f32 = 0x4c00040a,
            .f64 = 0x4c00080b,
            .sum = 0x58000003,
            .min = 0x58000002,
            .max = 0x58000001,
            .inPlace = reinterpret_cast<void *>(-1),
            .anySource = -2,
            .sharesMemory = 1,
            .hasIntHandles = true};
  // NOLINTEND(performance-no-int-to-ptr)
  fail(PLAIT_UNSUPPORTED,
       "has opened an MPI that is neither Open MPI nor "
       "compatible with MPICH; set PLAIT_MPI to one that is");
}

const Constants &constants() {
  static const Constants kFound = findConstants();
  return kFound;
}

const char *describe(Code status) {
  thread_local char text[1024];
  int length = 0;
  return MPI_Error_string.unchecked(status, text, &length) == 0 ? text
                                                                : nullptr;
}

bool Request::isDone() {
  if (isActive) {
    int done = 0;
    MPI_Test(&handle, &done, &status);
    isActive = done == 0;
  }
  return !isActive;
}

/// On an oversubscribed machine the rank that is awaited may need this core.
void Request::pause(int tries) {
  constexpr int kEagerTries = 200;
  if (tries > kEagerTries)
    sched_yield();
}

} // namespace plait::runtime::mpi
