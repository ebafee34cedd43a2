// RUN: plait-opt %s --cpu-pack-contractions | FileCheck %s

// CHECK-LABEL: @columns_are_padded_to_whole_panels
// CHECK: stablehlo.pad %arg1, %{{.*}}, low = [0, 0], high = [0, 12]
// CHECK: %[[PACKED:.*]] = stablehlo.transpose{{.*}} -> tensor<2x24x16xf32>
// CHECK-NEXT: cpu.matmul %arg0, %[[PACKED]] batch <[]> rows <[24]> taps <[]> by <[]> depth <24>
func.func @columns_are_padded_to_whole_panels(%x: tensor<8x24xf32>, %y: tensor<24x20xf32>) -> tensor<8x20xf32> {
  %0 = stablehlo.dot_general %x, %y, contracting_dims = [1] x [0]
      : (tensor<8x24xf32>, tensor<24x20xf32>) -> tensor<8x20xf32>
  return %0 : tensor<8x20xf32>
}

// CHECK-LABEL: @batches_and_rows_are_read_in_place
// CHECK: cpu.matmul %arg0, %{{.*}} batch <[24]> rows <[72]> taps <[]> by <[]> depth <24>
// CHECK-SAME: tensor<3x2x24x8xf64>
func.func @batches_and_rows_are_read_in_place(%x: tensor<8x3x24xf64>, %y: tensor<3x24x16xf64>) -> tensor<3x8x16xf64> {
  %0 = stablehlo.dot_general %x, %y, batching_dims = [1] x [0], contracting_dims = [2] x [1]
      : (tensor<8x3x24xf64>, tensor<3x24x16xf64>) -> tensor<3x8x16xf64>
  return %0 : tensor<3x8x16xf64>
}

// CHECK-LABEL: @the_depth_is_made_contiguous
// CHECK-NEXT: %[[LHS:.*]] = stablehlo.transpose %arg0, dims = [1, 0]
// CHECK: cpu.matmul %[[LHS]],
func.func @the_depth_is_made_contiguous(%x: tensor<24x8xf32>, %y: tensor<24x16xf32>) -> tensor<8x16xf32> {
  %0 = stablehlo.dot_general %x, %y, contracting_dims = [0] x [0]
      : (tensor<24x8xf32>, tensor<24x16xf32>) -> tensor<8x16xf32>
  return %0 : tensor<8x16xf32>
}

// CHECK-LABEL: @a_weight_on_the_left_is_the_packed_one
// CHECK: cpu.matmul %arg0,
func.func @a_weight_on_the_left_is_the_packed_one(%x: tensor<64xf32>) -> tensor<32xf32> {
  %w = stablehlo.constant dense_resource<weight> : tensor<32x64xf32>
  %0 = stablehlo.dot_general %w, %x, contracting_dims = [1] x [0]
      : (tensor<32x64xf32>, tensor<64xf32>) -> tensor<32xf32>
  return %0 : tensor<32xf32>
}

// CHECK-LABEL: @a_transposed_result_swaps_the_operands
// CHECK: cpu.matmul %arg1, {{.*}} -> tensor<32x16xf32>
func.func @a_transposed_result_swaps_the_operands(%x: tensor<16x24xf32>, %y: tensor<32x24xf32>) -> tensor<32x16xf32> {
  %0 = stablehlo.dot_general %x, %y, contracting_dims = [1] x [1]
      : (tensor<16x24xf32>, tensor<32x24xf32>) -> tensor<16x32xf32>
  %1 = stablehlo.transpose %0, dims = [1, 0] : (tensor<16x32xf32>) -> tensor<32x16xf32>
  return %1 : tensor<32x16xf32>
}

// CHECK-LABEL: @narrow_floats_are_summed_wide
// CHECK: %[[SUMS:.*]] = cpu.matmul{{.*}} -> tensor<16x16xf32>
// CHECK-NEXT: stablehlo.convert %[[SUMS]]{{.*}} -> tensor<16x16xbf16>
func.func @narrow_floats_are_summed_wide(%x: tensor<16x16xbf16>) -> tensor<16x16xbf16> {
  %0 = stablehlo.dot_general %x, %x, contracting_dims = [1] x [0]
      : (tensor<16x16xbf16>, tensor<16x16xbf16>) -> tensor<16x16xbf16>
  return %0 : tensor<16x16xbf16>
}

// The three taps of a window's row lie end to end, and so are one run.
// CHECK-LABEL: @a_convolution_reads_its_input_in_place
// CHECK: cpu.matmul %arg0, %{{.*}} batch <[4]> rows <[324, 72, 8]> taps <[3]> by <[36]> depth <12>
func.func @a_convolution_reads_its_input_in_place(%x: tensor<1x9x9x4xf32>, %w: tensor<3x3x4x16xf32>) -> tensor<1x4x4x16xf32> {
  %0 = stablehlo.convolution(%x, %w) dim_numbers = [b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f],
      window = {stride = [2, 2]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64}
      : (tensor<1x9x9x4xf32>, tensor<3x3x4x16xf32>) -> tensor<1x4x4x16xf32>
  return %0 : tensor<1x4x4x16xf32>
}

// CHECK-LABEL: @these_stay_reductions
// CHECK-NOT: cpu.matmul
// CHECK: return
func.func @these_stay_reductions(%m: tensor<64x64xf32>, %v: tensor<64xf32>, %small: tensor<4x4xf32>,
                                 %whole: tensor<64x64xi32>, %x: tensor<1x9x8xf32>, %w: tensor<3x1x8xf32>)
    -> (tensor<64xf32>, tensor<64xf32>, tensor<4x4xf32>, tensor<64x64xi32>, tensor<1x7x8xf32>) {
  %column = stablehlo.dot_general %m, %v, contracting_dims = [1] x [0]
      : (tensor<64x64xf32>, tensor<64xf32>) -> tensor<64xf32>
  %row = stablehlo.dot_general %v, %m, contracting_dims = [0] x [0]
      : (tensor<64xf32>, tensor<64x64xf32>) -> tensor<64xf32>
  %tiny = stablehlo.dot_general %small, %small, contracting_dims = [1] x [0]
      : (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
  %integers = stablehlo.dot_general %whole, %whole, contracting_dims = [1] x [0]
      : (tensor<64x64xi32>, tensor<64x64xi32>) -> tensor<64x64xi32>
  %depthwise = stablehlo.convolution(%x, %w) dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f],
      window = {} {batch_group_count = 1 : i64, feature_group_count = 8 : i64}
      : (tensor<1x9x8xf32>, tensor<3x1x8xf32>) -> tensor<1x7x8xf32>
  return %column, %row, %tiny, %integers, %depthwise
      : tensor<64xf32>, tensor<64xf32>, tensor<4x4xf32>, tensor<64x64xi32>, tensor<1x7x8xf32>
}

// CHECK-LABEL: @short_integers_go_in_pairs
// CHECK: %[[PAIRS:.*]] = stablehlo.plait.reinterpret {{.*}} tensor<8x24xi16> to tensor<8x12xi32>
// CHECK: cpu.matmul %[[PAIRS]], {{.*}} depth <12>
func.func @short_integers_go_in_pairs(%x: tensor<8x23xi8>, %y: tensor<23x16xi8>) -> tensor<8x16xi32> {
  %0 = stablehlo.dot_general %x, %y, contracting_dims = [1] x [0] : (tensor<8x23xi8>, tensor<23x16xi8>) -> tensor<8x16xi32>
  return %0 : tensor<8x16xi32>
}
