// RUN: plait-opt %s --split-input-file --stablehlo-number-ranks --stablehlo-expand-collectives \
// RUN:   --stablehlo-schedule-transfers | FileCheck %s --implicit-check-not='"mpi.'

#both = dense<[[0, 1]]> : tensor<1x2xi64>
!small = tensor<4xf32>

// The third needs the first two.
// CHECK-LABEL: func @combined
// CHECK: "mpi.run"({{.*}} : (tensor<16xui8>, tensor<16xui8>, tensor<i1>) ->
// CHECK: stablehlo.add
// CHECK: "mpi.run"({{.*}} : (tensor<16xui8>, tensor<i1>) ->
func.func @combined(%x: !small, %y: !small) -> !small {
  %0 = "stablehlo.cross-replica-sum"(%x) {replica_groups = #both} : (!small) -> !small
  %1 = "stablehlo.cross-replica-sum"(%y) {replica_groups = #both} : (!small) -> !small
  %2 = stablehlo.add %0, %1 : !small
  %3 = "stablehlo.cross-replica-sum"(%2) {replica_groups = #both} : (!small) -> !small
  return %3 : !small
}

// -----

#swap = dense<[[0, 1], [1, 0]]> : tensor<2x2xi64>
!large = tensor<512x512xf32>

// CHECK-LABEL: func @overlapped
// CHECK: "mpi.rank"
// CHECK: "mpi.start"
// CHECK: stablehlo.dot_general
// CHECK: stablehlo.dot_general
// CHECK: "mpi.finish"
// CHECK: stablehlo.negate
func.func @overlapped(%x: !large, %w: !large) -> (!large, !large) {
  %0 = stablehlo.dot_general %w, %w, contracting_dims = [1] x [0] : (!large, !large) -> !large
  %1 = "stablehlo.collective_permute"(%x) {source_target_pairs = #swap} : (!large) -> !large
  %2 = stablehlo.negate %1 : !large
  %3 = stablehlo.dot_general %0, %w, contracting_dims = [1] x [0] : (!large, !large) -> !large
  return %2, %3 : !large, !large
}

// -----

#both = dense<[[0, 1]]> : tensor<1x2xi64>
!large = tensor<512x512xf32>

// CHECK-LABEL: func @too_little_to_overlap
// CHECK: stablehlo.negate
// CHECK: "mpi.run"
func.func @too_little_to_overlap(%x: !large, %y: tensor<4xf32>) -> (!large, tensor<4xf32>) {
  %0 = "stablehlo.cross-replica-sum"(%x) {replica_groups = #both} : (!large) -> !large
  %1 = stablehlo.negate %y : tensor<4xf32>
  return %0, %1 : !large, tensor<4xf32>
}
