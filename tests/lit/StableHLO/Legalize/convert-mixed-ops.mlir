// RUN: plait-opt %s --stablehlo-convert-mixed-ops --split-input-file --verify-diagnostics | FileCheck %s

// CHECK-LABEL: @scalars(%arg0: tensor<?xf32>) -> tensor<i64>
// CHECK: %[[SIZE:.*]] = stablehlo.get_dimension_size %arg0, dim = 0
// CHECK-NEXT: %[[N:.*]] = stablehlo.convert %[[SIZE]] : (tensor<i32>) -> tensor<i64>
// CHECK-NEXT: %[[SQUARE:.*]] = stablehlo.multiply %[[N]], %[[N]]
// CHECK-NEXT: return %[[SQUARE]]
func.func @scalars(%x: tensor<?xf32>) -> index {
  %zero = arith.constant 0 : index
  %n = tensor.dim %x, %zero : tensor<?xf32>
  %m = arith.muli %n, %n : index
  return %m : index
}

// CHECK-LABEL: @unsigned
// CHECK: %[[Q:.*]] = stablehlo.divide %{{.*}}, %{{.*}} : tensor<ui8>
// CHECK-NEXT: stablehlo.convert %[[Q]] : (tensor<ui8>) -> tensor<i8>
func.func @unsigned(%a: i8, %b: i8) -> i8 {
  %0 = arith.divui %a, %b : i8
  return %0 : i8
}

// CHECK-LABEL: @empty
// CHECK: stablehlo.constant dense<0>
// CHECK: stablehlo.dynamic_broadcast_in_dim {{.*}} dims = [] : (tensor<f32>, tensor<2xi64>) -> tensor<?x3xf32>
func.func @empty(%n: index) -> tensor<?x3xf32> {
  %0 = tensor.empty(%n) : tensor<?x3xf32>
  return %0 : tensor<?x3xf32>
}

// CHECK-LABEL: @constraint
// CHECK-NEXT: stablehlo.custom_call @shape_assertion(%arg0) {error_message = "too small", has_side_effect = true}
// CHECK-NOT: shape.assuming
// CHECK: %[[Y:.*]] = stablehlo.negate %arg1
// CHECK-NEXT: return %[[Y]]
func.func @constraint(%p: i1, %x: tensor<f32>) -> tensor<f32> {
  %witness = shape.cstr_require %p, "too small"
  %0 = shape.assuming %witness -> tensor<f32> {
    %1 = stablehlo.negate %x : tensor<f32>
    shape.assuming_yield %1 : tensor<f32>
  }
  return %0 : tensor<f32>
}

// -----

func.func @unknown(%x: tensor<2xf32>) {
  // expected-error @below {{math.erf is not supported on 'tensor<2xf32>'}}
  %0 = math.erf %x : tensor<2xf32>
  return
}
