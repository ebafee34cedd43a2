// RUN: plait-opt %s --plan-prune-calls | FileCheck %s --implicit-check-not=@size

!t = tensor<4xf32>

// CHECK-LABEL: func.func @main(%arg0: tensor<4xf32>, %arg1: tensor<4xf32>)
// CHECK-NEXT: plan.call @cpu::@first(%arg0)
// CHECK-NEXT: plan.call @cpu::@outer(%{{.*}})
func.func @main(%x: !t, %unused: !t) -> !t {
  %n = plan.call @host::@size() : () -> tensor<i32>
  %0 = plan.call @cpu::@first(%n, %x) : (tensor<i32>, !t) -> !t
  %1 = plan.call @cpu::@outer(%0, %n) : (!t, tensor<i32>) -> !t
  return %1 : !t
}

module @host {
  func.func @size() -> tensor<i32> attributes {plan.scratch = #plait.size<0>} {
    %0 = stablehlo.constant dense<4> : tensor<i32>
    return %0 : tensor<i32>
  }
}

module @cpu {
  // CHECK: func.func @first(%arg0: tensor<4xf32>)
  func.func @first(%n: tensor<i32>, %x: !t) -> !t {
    return %x : !t
  }

  // Every caller is updated, whatever its op. A function whose address is taken is left alone.
  // CHECK: func.func @outer(%arg0: tensor<4xf32>)
  // CHECK-NEXT: call @first(%arg0)
  // CHECK: func.func @escapes(%arg0: tensor<4xf32>, %arg1: tensor<4xf32>)
  func.func @outer(%x: !t, %n: tensor<i32>) -> !t {
    %0 = func.call @first(%n, %x) : (tensor<i32>, !t) -> !t
    %f = func.constant @escapes : (!t, !t) -> !t
    %1 = func.call_indirect %f(%0, %0) : (!t, !t) -> !t
    return %1 : !t
  }
  func.func @escapes(%x: !t, %unused: !t) -> !t {
    return %x : !t
  }
}
