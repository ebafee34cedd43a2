// RUN: plait-opt %s --split-input-file --executor-fuse-compile-execute --verify-diagnostics \
// RUN:   | FileCheck %s --implicit-check-not=set_bounds --implicit-check-not=assert_compiled \
// RUN:       --implicit-check-not="executor.compile " --implicit-check-not=executor.execute

// CHECK-LABEL: @keeps_the_ir_the_metadata_the_bounds_and_the_producer
// CHECK-DAG: %[[X:.*]] = executor.argument 0
// CHECK-DAG: %[[Y:.*]] = executor.argument 1
// CHECK: executor.compile_and_execute "the IR" or @general(%[[X]], %[[Y]], %[[X]])
// CHECK-SAME: bounded = array<i64: 0, 2>, bounds = [array<i64: 32, 64>, array<i64: 9>]
// CHECK-SAME: metadata = "opt-level=1", producer = "cpu"
executor.func @keeps_the_ir_the_metadata_the_bounds_and_the_producer {
  %x = executor.argument 0
  %y = executor.argument 1
  %status, %key = executor.compile "the IR" {metadata = "opt-level=1", producer = "cpu"}
  executor.assert_compiled %status
  %0 = executor.set_bounds %x, [32, 64]
  %1 = executor.set_bounds %x, [9]
  executor.execute %key or @general(%0, %y, %1) scratch %y
}

// -----

// CHECK-LABEL: @one_key_runs_twice
// CHECK-COUNT-2: executor.compile_and_execute "shared" {{.*}}bounded = array<i64>, bounds = [], metadata = "", producer = "default"
executor.func @one_key_runs_twice {
  %x = executor.argument 0
  %status, %key = executor.compile "shared"
  executor.execute %key or @general(%x) scratch %x
  executor.execute %key or @general() scratch %x
}

// -----

func.func @foreign_key(%key: !executor.key, %x: !executor.buffer) {
  // expected-error @below {{runs a key that no executor.compile made}}
  executor.execute %key or @general(%x) scratch %x
  return
}

// -----

func.func @status_escapes() -> i32 {
  // expected-error @below {{may hand its status only to assert_compiled}}
  %status, %key = executor.compile "the IR"
  return %status : i32
}
