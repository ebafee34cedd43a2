// RUN: plait-opt %s --executor-bind-arguments=state=cache | FileCheck %s
// RUN: plait-opt %s --executor-bind-arguments=state=cache=none | FileCheck %s --check-prefix=READ

// CHECK: @main(%[[X:.*]]: tensor<f32> {plait.name = "x"},
// CHECK-SAME: %[[KEYS:.*]]: tensor<4xf32> {executor.state = "cache.keys", {{[^}]*}}},
// CHECK-SAME: %[[COUNT:.*]]: tensor<i32> {executor.state = "cache.count", {{[^}]*}}})
// CHECK-SAME: -> (tensor<f32>, tensor<4xf32> {executor.state = "{{.*}}", plan.overwrites = 1 : i64}, tensor<i32> {executor.state = "{{.*}}", plan.overwrites = 2 : i64})
// CHECK: %[[NEXT:.*]] = stablehlo.negate %[[KEYS]]
// CHECK: return %[[X]], %[[NEXT]], %[[COUNT]]

// READ: -> (tensor<4xf32>, tensor<i32>, tensor<f32>)
func.func @main(%keys: tensor<4xf32> {plait.name = "cache['keys']"},
                %count: tensor<i32> {plait.name = "cache['count']"},
                %x: tensor<f32> {plait.name = "x"}) -> (tensor<4xf32>, tensor<i32>, tensor<f32>) {
  %0 = stablehlo.negate %keys : tensor<4xf32>
  return %0, %count, %x : tensor<4xf32>, tensor<i32>, tensor<f32>
}
