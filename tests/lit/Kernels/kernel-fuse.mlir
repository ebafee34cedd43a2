// RUN: plait-opt %s --split-input-file --kernel-fuse | FileCheck %s
// RUN: plait-opt %s --split-input-file --kernel-fuse=separate | FileCheck %s --check-prefix=SEPARATE

!m = tensor<256x256xf32>

// CHECK-LABEL: @what_is_read_once_joins_its_reader
// CHECK-NEXT: plan.call @map0(%arg0)
// CHECK-NEXT: return
// CHECK: func.func private @map0{{.*}}kernel
// CHECK-NEXT: stablehlo.exponential
// CHECK-NEXT: stablehlo.transpose
// CHECK-NEXT: stablehlo.constant
// CHECK-NEXT: stablehlo.add

// SEPARATE-LABEL: @what_is_read_once_joins_its_reader
// SEPARATE-NEXT: plan.call @map0
// SEPARATE-NEXT: plan.call @map1
// SEPARATE-NEXT: plan.call @map2
// SEPARATE-NEXT: return
func.func @what_is_read_once_joins_its_reader(%x: !m) -> !m {
  %one = stablehlo.constant dense<1.0> : !m
  %0 = stablehlo.exponential %x : !m
  %1 = stablehlo.transpose %0, dims = [1, 0] : (!m) -> !m
  %2 = stablehlo.add %1, %one : !m
  return %2 : !m
}

// -----

!m = tensor<256x256xf32>

// CHECK-LABEL: @a_cheap_value_is_repeated
// CHECK-NEXT: plan.call @{{.*}}(%arg0)
// CHECK-NEXT: plan.call @{{.*}}(%arg0)
// CHECK-NEXT: return
func.func @a_cheap_value_is_repeated(%x: !m) -> (!m, !m) {
  %0 = stablehlo.negate %x : !m
  %1 = stablehlo.reverse %0, dims = [0] : !m
  %2 = stablehlo.reverse %0, dims = [1] : !m
  return %1, %2 : !m, !m
}

// CHECK-LABEL: @a_dear_value_is_stored
// CHECK-NEXT: %[[DEAR:.*]] = plan.call @{{.*}}(%arg0)
// CHECK-NEXT: plan.call @{{.*}}(%[[DEAR]])
// CHECK-NEXT: plan.call @{{.*}}(%[[DEAR]])
func.func @a_dear_value_is_stored(%x: !m) -> (!m, !m) {
  %0 = stablehlo.exponential %x : !m
  %1 = stablehlo.reverse %0, dims = [0] : !m
  %2 = stablehlo.reverse %0, dims = [1] : !m
  return %1, %2 : !m, !m
}

// CHECK-LABEL: @results_of_one_shape_share_a_pass
// CHECK-NEXT: %{{.*}}:2 = plan.call @{{.*}}(%arg0)
// CHECK-NEXT: return
func.func @results_of_one_shape_share_a_pass(%x: !m) -> (!m, !m) {
  %0 = stablehlo.exponential %x : !m
  %1 = stablehlo.floor %0 : !m
  %2 = stablehlo.ceil %0 : !m
  return %1, %2 : !m, !m
}

// CHECK-LABEL: @a_tiny_value_is_repeated
// CHECK-NEXT: plan.call @{{.*}}(%arg0)
// CHECK-NEXT: plan.call @{{.*}}(%arg0)
// CHECK-NEXT: return
func.func @a_tiny_value_is_repeated(%x: tensor<2xf32>) -> (tensor<2xf32>, tensor<2xf32>) {
  %0 = stablehlo.exponential %x : tensor<2xf32>
  %1 = stablehlo.floor %0 : tensor<2xf32>
  %2 = stablehlo.reverse %0, dims = [0] : tensor<2xf32>
  return %1, %2 : tensor<2xf32>, tensor<2xf32>
}

// A value for each row leaves the inner loop.
// CHECK-LABEL: @a_dear_value_for_each_row
// CHECK-NEXT: plan.call
// CHECK-NEXT: return
func.func @a_dear_value_for_each_row(%x: tensor<256xf32>) -> !m {
  %0 = stablehlo.exponential %x : tensor<256xf32>
  %1 = stablehlo.broadcast_in_dim %0, dims = [0] : (tensor<256xf32>) -> !m
  return %1 : !m
}

// CHECK-LABEL: @a_dear_value_for_each_column
// CHECK-NEXT: %[[DEAR:.*]] = plan.call @{{.*}}(%arg0)
// CHECK-NEXT: plan.call @{{.*}}(%[[DEAR]])
func.func @a_dear_value_for_each_column(%x: tensor<256xf32>) -> !m {
  %0 = stablehlo.exponential %x : tensor<256xf32>
  %1 = stablehlo.broadcast_in_dim %0, dims = [1] : (tensor<256xf32>) -> !m
  return %1 : !m
}

// The second call reads the stored result, and shares the first one's kernel.
// CHECK-LABEL: @equal_kernels_are_made_once
// CHECK-NEXT: %[[FIRST:.*]] = plan.call @[[KERNEL:.*]](%arg0)
// CHECK-NEXT: plan.call @[[KERNEL]](%[[FIRST]])
func.func @equal_kernels_are_made_once(%x: !m) -> (!m, !m) {
  %t = stablehlo.transpose %x, dims = [1, 0] : (!m) -> !m
  %0 = stablehlo.negate %t : !m
  %u = stablehlo.transpose %0, dims = [1, 0] : (!m) -> !m
  %1 = stablehlo.negate %u : !m
  return %0, %1 : !m, !m
}

// CHECK-LABEL: @data_and_reshapes_need_no_kernel
// CHECK-NEXT: %[[DATA:.*]] = plan.constant
// CHECK-NEXT: plan.view %[[DATA]]
// CHECK-NEXT: return
func.func @data_and_reshapes_need_no_kernel() -> tensor<2x1xf32> {
  %w = stablehlo.constant dense<[1.0, 2.0]> : tensor<2xf32>
  %0 = stablehlo.reshape %w : (tensor<2xf32>) -> tensor<2x1xf32>
  return %0 : tensor<2x1xf32>
}

// -----

!m = tensor<64x256xf32>

// CHECK-LABEL: @a_row_is_kept_between_passes
// CHECK-NEXT: plan.call @row0(%arg0)
// CHECK-NEXT: return
// CHECK: stablehlo.exponential %arg0 {kernel.caches_row}
func.func @a_row_is_kept_between_passes(%x: !m) -> !m {
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %0 = stablehlo.exponential %x : !m
  %1 = stablehlo.reduce(%0 init: %zero) applies stablehlo.add across dimensions = [1]
      : (!m, tensor<f32>) -> tensor<64xf32>
  %2 = stablehlo.broadcast_in_dim %1, dims = [0] : (tensor<64xf32>) -> !m
  %3 = stablehlo.divide %0, %2 : !m
  return %3 : !m
}

// -----

!m = tensor<64x?xf32, #plait.sizes<[64, n]>>

// CHECK-LABEL: @a_row_without_a_bound_is_stored
// CHECK-NEXT: %[[POWERS:.*]] = plan.call @map0(%arg0)
// CHECK-NEXT: plan.call @row1(%[[POWERS]])
// CHECK-NOT: kernel.caches_row
module attributes {plait.symbols = [#plait.symbol<"n", min = 1, typical = 128, argument = 0, dimension = 1>]} {
  func.func @a_row_without_a_bound_is_stored(%x: !m) -> !m {
    %zero = stablehlo.constant dense<0.0> : tensor<f32>
    %0 = stablehlo.exponential %x : !m
    %1 = stablehlo.reduce(%0 init: %zero) applies stablehlo.add across dimensions = [1]
        : (!m, tensor<f32>) -> tensor<64xf32>
    %2 = stablehlo.broadcast_in_dim %1, dims = [0] : (tensor<64xf32>) -> !m
    %3 = stablehlo.divide %0, %2 : !m
    return %3 : !m
  }
}

// -----

!m = tensor<64x256xf32>

// CHECK-LABEL: @a_reduction_is_never_repeated
// CHECK-NEXT: %[[SUMS:.*]] = plan.call @reduce0(%arg0)
// CHECK-NEXT: plan.call @map1({{.*}}%[[SUMS]]
func.func @a_reduction_is_never_repeated(%x: !m) -> !m {
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %0 = stablehlo.reduce(%x init: %zero) applies stablehlo.add across dimensions = [0]
      : (!m, tensor<f32>) -> tensor<256xf32>
  %1 = stablehlo.broadcast_in_dim %0, dims = [1] : (tensor<256xf32>) -> !m
  %2 = stablehlo.divide %x, %1 : !m
  return %2 : !m
}

// -----

!v = tensor<64xf32>

// The update is fused, but its read of what it overwrites happens beforehand.
// CHECK-LABEL: @an_update_happens_in_place
// CHECK-NEXT: %[[PART:.*]] = plan.call @map0(%arg0)
// CHECK-NEXT: %[[NEW:.*]] = plan.call @update1(%arg0, %[[PART]], %arg1)
// CHECK-NEXT: plan.call @map2(%[[NEW]])
// CHECK: func.func private @update1{{.*}} -> (tensor<64xf32> {plan.overwrites = 0 : i64})
// CHECK-NEXT: stablehlo.abs %arg1
// CHECK-NEXT: stablehlo.dynamic_update_slice %arg0
func.func @an_update_happens_in_place(%x: !v, %i: tensor<i32>) -> !v {
  %part = stablehlo.slice %x [0:4] : (!v) -> tensor<4xf32>
  %0 = stablehlo.abs %part : tensor<4xf32>
  %1 = stablehlo.dynamic_update_slice %x, %0, %i : (!v, tensor<4xf32>, tensor<i32>) -> !v
  %2 = stablehlo.negate %1 : !v
  return %2 : !v
}

// -----

!m = tensor<8x16xf32>
!packed = tensor<1x16x16xf32>

// An anchor's operands are stored, and its epilogue ends at the reduction.
// CHECK-LABEL: @a_product_takes_its_epilogue
// CHECK-NEXT: %[[LHS:.*]] = plan.call @map0(%arg0)
// CHECK-NEXT: %[[PRODUCT:.*]] = plan.call @matmul1(%[[LHS]], %arg1)
// CHECK-NEXT: plan.call @reduce2(%[[PRODUCT]])
// CHECK: func.func private @matmul1
// CHECK-NEXT: cpu.matmul
// CHECK-NEXT: stablehlo.tanh
// CHECK-NEXT: stablehlo.multiply
// CHECK-NEXT: return
func.func @a_product_takes_its_epilogue(%x: !m, %w: !packed) -> tensor<8xf32> {
  %0 = stablehlo.negate %x : !m
  %1 = cpu.matmul %0, %w batch <[]> rows <[16]> taps <[]> by <[]> depth <16> : (!m, !packed) -> !m
  %2 = stablehlo.tanh %1 : !m
  %3 = stablehlo.multiply %1, %2 : !m
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %4 = stablehlo.reduce(%3 init: %zero) applies stablehlo.add across dimensions = [1]
      : (!m, tensor<f32>) -> tensor<8xf32>
  return %4 : tensor<8xf32>
}

// -----

!m = tensor<8x16xf32>
!packed = tensor<1x16x16xf32>

// CHECK-LABEL: @a_needed_product_has_no_epilogue
// CHECK-NEXT: %[[PRODUCT:.*]] = plan.call @matmul0
// CHECK-NEXT: plan.call @map1(%[[PRODUCT]])
func.func @a_needed_product_has_no_epilogue(%x: !m, %w: !packed) -> (!m, !m) {
  %0 = cpu.matmul %x, %w batch <[]> rows <[16]> taps <[]> by <[]> depth <16> : (!m, !packed) -> !m
  %1 = stablehlo.tanh %0 : !m
  return %0, %1 : !m, !m
}

// CHECK-LABEL: @an_epilogue_keeps_rows_contiguous
// CHECK-NEXT: %[[PRODUCT:.*]] = plan.call @matmul{{.*}} -> tensor<4x2x16xf32>
// CHECK-NEXT: plan.call @map{{.*}}(%[[PRODUCT]])
func.func @an_epilogue_keeps_rows_contiguous(%x: !m, %w: !packed) -> tensor<16x2x4xf32> {
  %0 = cpu.matmul %x, %w batch <[]> rows <[16]> taps <[]> by <[]> depth <16> : (!m, !packed) -> !m
  %1 = stablehlo.reshape %0 : (!m) -> tensor<2x4x16xf32>
  %2 = stablehlo.transpose %1, dims = [1, 0, 2] : (tensor<2x4x16xf32>) -> tensor<4x2x16xf32>
  %3 = stablehlo.transpose %2, dims = [2, 1, 0] : (tensor<4x2x16xf32>) -> tensor<16x2x4xf32>
  return %3 : tensor<16x2x4xf32>
}

// -----

!m = tensor<256x256xf32>
!row = tensor<1x256xf32>

// CHECK-LABEL: @a_halo_is_not_stored
// CHECK-NEXT: plan.call @map0
// CHECK-NEXT: return
func.func @a_halo_is_not_stored(%above: !row, %x: !m, %below: !row) -> !m {
  %0 = stablehlo.concatenate %above, %x, %below, dim = 0 : (!row, !m, !row) -> tensor<258x256xf32>
  %1 = stablehlo.slice %0 [0:256, 0:256] : (tensor<258x256xf32>) -> !m
  %2 = stablehlo.slice %0 [2:258, 0:256] : (tensor<258x256xf32>) -> !m
  %3 = stablehlo.add %1, %2 : !m
  return %3 : !m
}
