// RUN: plait-opt %s --split-input-file --verify-diagnostics

!m = tensor<8x16xf32>
!packed = tensor<1x16x16xf32>

func.func @missing_row_stride(%x: !m, %w: !packed) {
  // expected-error @+1 {{needs a stride for each batch, row and tap dimension}}
  %0 = cpu.matmul %x, %w batch <[]> rows <[]> taps <[]> by <[]> depth <16> : (!m, !packed) -> !m
  return
}

// -----

!m = tensor<8x16xf32>
!packed = tensor<1x16x16xf32>

func.func @missing_tap_stride(%x: !m, %w: !packed) {
  // expected-error @+1 {{needs a stride for each batch, row and tap dimension}}
  %0 = cpu.matmul %x, %w batch <[]> rows <[16]> taps <[2]> by <[]> depth <8> : (!m, !packed) -> !m
  return
}

// -----

!m = tensor<16x16xf32>

func.func @not_packed(%x: !m) {
  // expected-error @+1 {{needs a packed operand of type 'tensor<1x16x16xf32>'}}
  %0 = cpu.matmul %x, %x batch <[]> rows <[16]> taps <[]> by <[]> depth <16> : (!m, !m) -> !m
  return
}

// -----

func.func @other_type(%x: tensor<8x16xf32>, %w: tensor<1x16x16xf32>) {
  // expected-error @+1 {{cannot sum products of 'f32' in 'i32'}}
  %0 = cpu.matmul %x, %w batch <[]> rows <[16]> taps <[]> by <[]> depth <16>
      : (tensor<8x16xf32>, tensor<1x16x16xf32>) -> tensor<8x16xi32>
  return
}
