/* Each half of four ranks lets the heat spread over a plate of its own.
 *
 *   mpirun -n 4 halves heat.plait        (compiled for two ranks) */

#include <mpi.h>
#include <plait/runtime.h>
#include <stdio.h>

static void check(plait_error *error) {
  if (!error)
    return;
  fprintf(stderr, "error: %s\n", plait_error_message(error));
  MPI_Abort(MPI_COMM_WORLD, 1);
}

static DLTensor view(void *data, uint8_t code, int ndim, int64_t *shape) {
  DLTensor tensor = {data, {kDLCPU, 0}, ndim, {code, 32, 1}, shape, NULL, 0};
  return tensor;
}

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  int world = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &world);
  MPI_Comm half = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, world / 2, world, &half);

  plait_executable *executable = NULL;
  const plait_function_info *spread = NULL;
  plait_session *session = NULL;
  int32_t rank = 0;
  check(plait_executable_load(argv[1], 0, &executable));
  check(plait_executable_find_function(executable, NULL, &spread));
  check(plait_session_create(executable, &session));
  check(plait_session_set_communicator(session, MPI_Comm_c2f(half)));
  check(plait_session_join(session, spread, &rank));

  /* Each rank has one row, and only the second is warm. */
  int number = world / 2;
  float warmth = (float)(100 * rank * (number + 1));
  float before[2] = {warmth, warmth}, after[2], highest = 0;
  int32_t steps = 100;
  int64_t band[] = {1, 2};
  DLTensor arguments[] = {view(before, kDLFloat, 2, band),
                          view(&steps, kDLInt, 0, NULL)};
  DLTensor results[] = {view(after, kDLFloat, 2, band),
                        view(&highest, kDLFloat, 0, NULL)};
  check(plait_session_call(session, spread, arguments, 2, results, 2));
  if (rank == 0)
    printf("half %d: %.1f degrees\n", number, highest);

  plait_session_destroy(session);
  plait_executable_destroy(executable);
  MPI_Comm_free(&half);
  MPI_Finalize();
  return 0;
}
