// The part of MPI that Plait uses. Open MPI's handles are pointers and MPICH's
// are ints; on a little-endian machine one word serves for either.

#pragma once

#include "modules/SharedLibrary.h"

#include <cstddef>

namespace plait::runtime::mpi {

/// Zero it before MPI writes it.
using Handle = uintptr_t;
/// Room for either kind.
struct Status {
  int64_t fields[8];
};

/// What the two families spell differently.
struct Constants {
  Handle world, self, returnErrors, noInfo;
  Handle byte, i32, i64, f32, f64;
  Handle sum, min, max;
  const void *inPlace;
  int anySource, sharesMemory;
  bool hasIntHandles;
};
/// Opens the library, or fails with a phrase that follows "which".
const Constants &constants();

inline constexpr int kUndefined = -32766, kOneThreadAtATime = 2;

const char *describe(Code status);

inline constinit SharedLibrary library("MPI", "libmpi.so.40", "PLAIT_MPI",
                                       /*outOfMemory=*/-1, describe,
                                       "MPI_Init");

using CopyAttribute = int(Handle, int, void *, void *, void *, int *);
using DeleteAttribute = int(Handle, int, void *, void *);

// NOLINTBEGIN(readability-identifier-naming)
PLAIT_IMPORT(library, MPI_Initialized, int(int *));
PLAIT_IMPORT(library, MPI_Finalized, int(int *));
PLAIT_IMPORT(library, MPI_Init_thread, int(int *, char ***, int, int *));
PLAIT_IMPORT(library, MPI_Finalize, int());
PLAIT_IMPORT(library, MPI_Error_string, int(int, char *, int *));
PLAIT_IMPORT(library, MPI_Comm_f2c, Handle(int));
PLAIT_IMPORT(library, MPI_Comm_rank, int(Handle, int *));
PLAIT_IMPORT(library, MPI_Comm_size, int(Handle, int *));
PLAIT_IMPORT(library, MPI_Comm_test_inter, int(Handle, int *));
PLAIT_IMPORT(library, MPI_Comm_dup, int(Handle, Handle *));
PLAIT_IMPORT(library, MPI_Comm_split, int(Handle, int, int, Handle *));
PLAIT_IMPORT(library, MPI_Comm_split_type,
             int(Handle, int, int, Handle, Handle *));
PLAIT_IMPORT(library, MPI_Comm_free, int(Handle *));
PLAIT_IMPORT(library, MPI_Comm_set_errhandler, int(Handle, Handle));
PLAIT_IMPORT(library, MPI_Comm_create_keyval,
             int(CopyAttribute *, DeleteAttribute *, int *, void *));
PLAIT_IMPORT(library, MPI_Comm_set_attr, int(Handle, int, void *));
PLAIT_IMPORT(library, MPI_Comm_get_attr, int(Handle, int, void *, int *));

PLAIT_IMPORT(library, MPI_Send,
             int(const void *, int, Handle, int, int, Handle));
PLAIT_IMPORT(library, MPI_Recv,
             int(void *, int, Handle, int, int, Handle, Status *));
PLAIT_IMPORT(library, MPI_Bcast, int(void *, int, Handle, int, Handle));
PLAIT_IMPORT(library, MPI_Allreduce,
             int(const void *, void *, int, Handle, Handle, Handle));
PLAIT_IMPORT(library, MPI_Reduce_scatter_block,
             int(const void *, void *, int, Handle, Handle, Handle));
PLAIT_IMPORT(library, MPI_Allgather,
             int(const void *, int, Handle, void *, int, Handle, Handle));
PLAIT_IMPORT(library, MPI_Alltoall,
             int(const void *, int, Handle, void *, int, Handle, Handle));

PLAIT_IMPORT(library, MPI_Isend,
             int(const void *, int, Handle, int, int, Handle, Handle *));
PLAIT_IMPORT(library, MPI_Irecv,
             int(void *, int, Handle, int, int, Handle, Handle *));
PLAIT_IMPORT(library, MPI_Ibcast,
             int(void *, int, Handle, int, Handle, Handle *));
PLAIT_IMPORT(library, MPI_Iallreduce,
             int(const void *, void *, int, Handle, Handle, Handle, Handle *));
PLAIT_IMPORT(library, MPI_Ireduce_scatter_block,
             int(const void *, void *, int, Handle, Handle, Handle, Handle *));
PLAIT_IMPORT(library, MPI_Iallgather,
             int(const void *, int, Handle, void *, int, Handle, Handle,
                 Handle *));
PLAIT_IMPORT(library, MPI_Ialltoall,
             int(const void *, int, Handle, void *, int, Handle, Handle,
                 Handle *));
PLAIT_IMPORT(library, MPI_Iprobe, int(int, int, Handle, int *, Status *));
PLAIT_IMPORT(library, MPI_Test, int(Handle *, int *, Status *));
PLAIT_IMPORT(library, MPI_Get_count, int(const Status *, Handle, int *));
PLAIT_IMPORT(library, MPI_Request_free, int(Handle *));
// NOLINTEND(readability-identifier-naming)

/// An operation that is under way, or none.
class Request {
public:
  /// For the call that starts it.
  Handle *start() {
    isActive = true;
    return &(handle = 0);
  }
  /// Lets MPI get on with its work.
  bool isDone();
  /// As far as is known without asking MPI.
  bool hasEnded() const { return !isActive; }
  /// Calls `meanwhile` until it is done. That may throw, and then MPI may use
  /// the operation's memory for ever.
  void wait(auto meanwhile) {
    for (int tries = 0; !isDone(); ++tries) {
      meanwhile();
      pause(tries);
    }
  }
  void wait() {
    wait([] {});
  }

  /// Once a receive is done.
  Status status = {};

private:
  static void pause(int tries);

  Handle handle = 0;
  bool isActive = false;
};

} // namespace plait::runtime::mpi
