// RUN: plait-opt %s --executor-add-dispatch=metadata=quick \
// RUN:   | FileCheck %s --implicit-check-not=carried_ir --implicit-check-not=dispatch.plain

!n = tensor<?x2xf32, #plait.sizes<[n, 2]>>

module attributes {plait.symbols = [
    #plait.symbol<"n", min = 1, typical = 8, max = 32, argument = 0, dimension = 0>]} {
  executor.state "sum" : tensor<2xf32>

  // The state lies between arguments and results, and a static tensor needs no bounds.
  // CHECK-LABEL: executor.func @dispatch.main
  // CHECK-NEXT: %[[STATUS:.*]], %[[KEY:.*]] = executor.compile "the IR" {metadata = "quick", producer = "cpu"}
  // CHECK-NEXT: executor.assert_compiled %[[STATUS]]
  // CHECK-NEXT: %[[X:.*]] = executor.argument 0
  // CHECK-NEXT: %[[BOUNDED:.*]] = executor.set_bounds %[[X]], [32, 2]
  // CHECK-NEXT: %[[SUM:.*]] = executor.argument 1
  // CHECK-NEXT: %[[RESULT:.*]] = executor.argument 2
  // CHECK: executor.execute %[[KEY]] or @entry.main(%[[BOUNDED]], %[[SUM]], %[[RESULT]])
  // CHECK: executor.export "main" = "dispatch.main"
  executor.export "main" = "entry.main" {
      signature = (!n) -> tensor<f32>, argument_names = ["x"], scratch = #plait.size<0>,
      targets = ["cpu"], executor.carried_ir = "the IR"}

  // CHECK: executor.export "plain" = "entry.plain"
  executor.export "plain" = "entry.plain" {
      signature = (!n) -> tensor<f32>, argument_names = ["x"], scratch = #plait.size<0>,
      targets = ["cpu"]}
}
