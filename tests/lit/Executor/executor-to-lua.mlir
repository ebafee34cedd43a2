// RUN: plait-opt %s --executor-to-lua --split-input-file --verify-diagnostics \
// RUN:   | sed 's/\\0A/\n/g' | FileCheck %s

// CHECK-NOT: executor.func
// CHECK:      executor.script "entry.main" stack 16 "local function min(a, b)
// CHECK:      function run(buffer, size, scratch, device_scratch, device_data)
// CHECK-NEXT:   local v1 = buffer[0]
// CHECK-NEXT:   local v2 = scratch + max(size.n // 2, 0) + 64
// CHECK-NEXT:   while true do
// CHECK-NEXT:     local v3 = read(stack, 1) ~= 0
// CHECK-NEXT:     if not v3 then break end
// CHECK-NEXT:     poll()
// CHECK-NEXT:     -- cpu.cluster0
// CHECK-NEXT:     kernel.map0(scratch + max(size.n // 2, 0) + 192, v1, v2) -- model.py:7
// CHECK-NEXT:     v1, v2 = v2, v1
// CHECK-NEXT:   end
// CHECK-NEXT:   copy(buffer[0], v1, size.n)
// CHECK-NEXT: end
module attributes {plait.symbols = [#plait.symbol<"n", min = 1, typical = 4, argument = 0, dimension = 0>]} {
  llvm.func @map0(!llvm.ptr, !llvm.ptr, !llvm.ptr, !llvm.ptr) -> i32
  executor.func @cpu.cluster0 {
    %x = executor.argument 0
    %y = executor.argument 1
    %offset = arith.constant 128 : i64
    %s = executor.scratch[%offset]
    executor.call @map0(%x, %y) scratch %s {kernel = 0 : i32} loc("model.py":7:1)
  }
  executor.func @entry.main {
    %x = executor.argument 0
    %flag = executor.stack 1 of i8
    %n = executor.symbol 0
    %zero = arith.constant 0 : i64
    %two = arith.constant 2 : i64
    %line = arith.constant 64 : i64
    %half = arith.floordivsi %n, %two : i64
    %room = arith.maxsi %half, %zero : i64
    %offset = arith.addi %room, %line : i64
    %spare = executor.scratch[%offset]
    %last:2 = scf.while (%a = %x, %b = %spare)
        : (!executor.buffer, !executor.buffer) -> (!executor.buffer, !executor.buffer) {
      %goes = executor.load %flag : i1
      scf.condition(%goes) %a, %b : !executor.buffer, !executor.buffer
    } do {
    ^bb0(%a: !executor.buffer, %b: !executor.buffer):
      executor.poll
      executor.call @cpu.cluster0(%a, %b) scratch %spare
      scf.yield %b, %a : !executor.buffer, !executor.buffer
    }
    executor.copy %n bytes from %last#0 to %x
  }
  executor.export "main" = "entry.main" {argument_names = [], scratch = #plait.size<0>, signature = () -> (), targets = []}
}

// -----

executor.func @entry.main {
  // expected-error @+1 {{this arith.constant has no form in Lua}}
  %0 = arith.constant 1.0 : f32
}
executor.export "main" = "entry.main" {argument_names = [], scratch = #plait.size<0>, signature = () -> (), targets = []}
