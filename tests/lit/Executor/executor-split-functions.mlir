// RUN: plait-opt %s --executor-split-functions=part-length=2 | FileCheck %s
// RUN: plait-opt %s --executor-split-functions=part-length=1 | FileCheck %s --check-prefix=BODY

executor.func @kernel {
  %unused = executor.argument 0
}

// A part gets the arguments that it uses, and computes other addresses again.
// CHECK-LABEL: executor.func @main.part0
// CHECK: executor.symbol 0
// CHECK: %[[X:.*]] = executor.argument 0
// CHECK: executor.call @kernel(%[[X]])
// CHECK: executor.call @kernel

// A buffer on the stack keeps its users together.
// CHECK-LABEL: executor.func @main.part1
// CHECK-NEXT: executor.stack 4 of i8
// CHECK-COUNT-3: executor.call @kernel

// So does an integer that was loaded.
// CHECK-LABEL: executor.func @main.part2
// CHECK: executor.load
// CHECK: executor.call @kernel
// CHECK: executor.bind

// CHECK-LABEL: executor.func @main {
// CHECK: executor.scratch[%c0_i64]
// CHECK-NEXT: %[[THIRD:.*]] = executor.argument 2
// CHECK-NEXT: executor.call @main.part0(%[[THIRD]])
// CHECK: executor.call @main.part1()
// CHECK: executor.call @main.part2()
// CHECK-NEXT: executor.call @kernel
executor.func @main {
  %small = executor.stack 4 of i8
  %x = executor.argument 2
  %n = executor.symbol 0
  %t = executor.scratch [%n]
  executor.call @kernel(%x) scratch %t
  executor.call @kernel(%t) scratch %t

  executor.call @kernel(%small) scratch %t
  executor.call @kernel(%t) scratch %t
  executor.call @kernel(%small) scratch %t

  %size = executor.load %t : i64
  executor.call @kernel(%t) scratch %t
  executor.bind 1 to %size

  executor.call @kernel(%x) scratch %t
}

// In a very long body the poll stays, and the loop's own buffers are handed over.
// BODY: ^bb0(%[[CARRIED:.*]]: !executor.buffer):
// BODY-NEXT: executor.poll
// BODY: executor.call @loop.part0(%[[CARRIED]])
executor.func @loop {
  %x = executor.argument 0
  %last = scf.while (%y = %x) : (!executor.buffer) -> !executor.buffer {
    %more = executor.load %y : i1
    scf.condition(%more) %y : !executor.buffer
  } do {
  ^bb0(%y: !executor.buffer):
    executor.poll {work = 50 : i64}
    executor.call @kernel(%y) scratch %y
    executor.call @kernel(%y) scratch %y
    executor.call @kernel(%y) scratch %y
    executor.call @kernel(%y) scratch %y
    executor.call @kernel(%y) scratch %y
    executor.call @kernel(%y) scratch %y
    executor.call @kernel(%y) scratch %y
    executor.call @kernel(%y) scratch %y
    executor.call @kernel(%y) scratch %y
    executor.call @kernel(%y) scratch %y
    executor.call @kernel(%y) scratch %y
    executor.call @kernel(%y) scratch %y
    executor.call @kernel(%y) scratch %y
    executor.call @kernel(%y) scratch %y
    executor.call @kernel(%y) scratch %y
    executor.call @kernel(%y) scratch %y
    executor.call @kernel(%y) scratch %y
    executor.call @kernel(%y) scratch %y
    executor.call @kernel(%y) scratch %y
    executor.call @kernel(%y) scratch %y
    scf.yield %y : !executor.buffer
  }
}

// An argument that a branch reads for itself gets its new number too.
// CHECK-LABEL: executor.func @branch.part0
// CHECK-NOT: executor.argument 7
// CHECK-LABEL: executor.func @branch {
// CHECK: executor.argument 7
executor.func @branch {
  %true = arith.constant true
  scf.if %true {
    %y = executor.argument 7
    executor.call @kernel(%y) scratch %y
    executor.call @kernel(%y) scratch %y
    executor.call @kernel(%y) scratch %y
  }
}
