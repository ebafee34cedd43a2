// RUN: plait-opt %s --stablehlo-upgrade-legacy-ops --split-input-file --verify-diagnostics | FileCheck %s

// CHECK-LABEL: @broadcast
// CHECK: stablehlo.broadcast_in_dim %arg0, dims = [1]
// CHECK: stablehlo.dynamic_broadcast_in_dim %arg1, %{{.*}}, dims = [1]
func.func @broadcast(%x: tensor<3xf32>, %y: tensor<?xf32>) {
  %0 = stablehlo.broadcast %x, sizes = [2] : (tensor<3xf32>) -> tensor<2x3xf32>
  %1 = stablehlo.broadcast %y, sizes = [2] : (tensor<?xf32>) -> tensor<2x?xf32>
  return
}

// CHECK-LABEL: @products
// CHECK-NEXT: stablehlo.dot_general %arg0, %arg1, contracting_dims = [1] x [0]
// CHECK-NEXT: %[[P:.*]] = stablehlo.dot_general %arg0, %arg1, contracting_dims = [1] x [0]
// CHECK-NEXT: stablehlo.transpose %[[P]], dims = [1, 0]
func.func @products(%a: tensor<2x3xf32>, %b: tensor<3x4xf32>) {
  %0 = stablehlo.dot %a, %b : (tensor<2x3xf32>, tensor<3x4xf32>) -> tensor<2x4xf32>
  %1 = stablehlo.einsum %a, %b, config = "ij,jk->ki" : (tensor<2x3xf32>, tensor<3x4xf32>) -> tensor<4x2xf32>
  return
}

// CHECK-LABEL: @trace
// CHECK: %[[DIAGONAL:.*]] = stablehlo.select %{{.*}}, %arg0,
// CHECK: stablehlo.reduce(%[[DIAGONAL]] init: %{{.*}}) applies stablehlo.add across dimensions = [0, 1]
func.func @trace(%a: tensor<3x3xf32>) {
  %0 = stablehlo.unary_einsum %a, config = "ii->" : (tensor<3x3xf32>) -> tensor<f32>
  return
}

// CHECK-LABEL: @index_select
// CHECK: stablehlo.dynamic_gather
// CHECK-SAME: offset_dims = [0], collapsed_slice_dims = [1], start_index_map = [1], index_vector_dim = 1
func.func @index_select(%x: tensor<2x5xf32>, %i: tensor<3xi32>) {
  %0 = "stablehlo.torch_index_select"(%x, %i) {dim = 1, batch_dims = 0}
      : (tensor<2x5xf32>, tensor<3xi32>) -> tensor<2x3xf32>
  return
}

// -----

func.func @unknown_letter(%a: tensor<3xf32>) {
  // expected-error @below {{the einsum "i->j" must have distinct letters of its operands after ->}}
  %0 = stablehlo.unary_einsum %a, config = "i->j" : (tensor<3xf32>) -> tensor<3xf32>
  return
}
