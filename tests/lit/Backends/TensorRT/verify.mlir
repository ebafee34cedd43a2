// RUN: plait-opt %s --verify-diagnostics

!x = tensor<2x3xf32>
!y = tensor<3x3xf32>

func.func @case0(%x: !x, %y: !y) {
  // expected-error @+1 {{needs the sizes 2 and 3 to be equal}}
  %0 = tensorrt.element_wise <kSUM>(%x, %y : !x, !y) -> !x
  return
}

func.func @case1(%x: !x, %y: !y) {
  // expected-error @+1 {{cannot apply kAND to f32}}
  %0 = tensorrt.element_wise <kAND>(%x, %x : !x, !x) -> !x
  return
}

func.func @case2(%x: !x, %y: !y) {
  // expected-error @+1 {{must give i1}}
  %0 = tensorrt.element_wise <kLESS>(%x, %x : !x, !x) -> !x
  return
}

func.func @case3(%x: !x, %y: !y) {
  // expected-error @+1 {{cannot apply kNOT to f32}}
  %0 = tensorrt.unary {unaryOperation = #tensorrt.unary_operation<kNOT>} %x : !x
  return
}

func.func @case4(%x: !x, %y: !y) {
  // expected-error @+1 {{has the axis 2, but the rank is 2}}
  %0 = tensorrt.softmax {axis = 2} %x : !x
  return
}

func.func @case5(%x: !x, %y: !y) {
  // expected-error @+1 {{needs the sizes 3 and 2 to be equal}}
  %0 = tensorrt.matrix_multiply {op0 = #tensorrt.matrix_operation<kNONE>, op1 = #tensorrt.matrix_operation<kNONE>} ins(%x, %x : !x, !x) -> !x
  return
}

func.func @case6(%x: !x, %y: !y) {
  // expected-error @+1 {{has k = 4000, outside 1..3840}}
  %0:2 = tensorrt.top_k <kMAX> {k = 4000, axis = 0} %x : !x -> !x, tensor<2x3xi32>
  return
}

func.func @case7(%x: !x, %y: !y) {
  // expected-error @+1 {{needs 4 to be at most 3}}
  %0 = tensorrt.slice %x[0, 1][2, 3][1, 1] : !x to !x
  return
}

func.func @case8(%x: !x, %y: !y) {
  // expected-error @+1 {{needs 2 for the starts, but has 1}}
  %0 = tensorrt.slice %x[0][2, 3][1, 1] : !x to !x
  return
}

func.func @case9(%x: !x, %y: !y) {
  // expected-error @+1 {{needs the sizes 6 and 9 to be equal}}
  %0 = tensorrt.reshape %x : !x to !y
  return
}

func.func @case10(%x: !x, %y: !y) {
  // expected-error @+1 {{needs a permutation of 2 dimensions}}
  %0 = tensorrt.transpose {permutation = affine_map<(i, j) -> (i, i)>} %x : !x to !x
  return
}

func.func @case11(%x: !x, %y: !y) {
  // expected-error @+1 {{needs its dimensions in rising order}}
  %0 = tensorrt.broadcast %y broadcast_dims<1, 0> : !y to !y
  return
}

func.func @case12(%x: !x, %y: !y) {
  // expected-error @+1 {{needs a kernel of rank 3 to 5, not 2}}
  %0 = tensorrt.convolution {stride = array<i64>, pre_padding = array<i64>, post_padding = array<i64>} in(%x : !x) kernel(%x : !x) -> !x
  return
}

func.func @case13(%x: !x, %y: !y) {
  // expected-error @+1 {{must normalize over its last dimensions}}
  %0 = tensorrt.normalization {axis = array<i64: 0>} (%x : !x, %x : !x, %x : !x) -> !x
  return
}
