// RUN: plait-opt %s --stablehlo-infer-sizes --split-input-file --verify-diagnostics

// expected-error @below {{argument 0 has type 'tensor<*xf32>'; only ranked tensors are supported}}
func.func @unranked(%x: tensor<*xf32>) {
  return
}

// -----

func.func @size_from_data(%x: tensor<1xf32>) -> tensor<?xi32> {
  %shape = stablehlo.convert %x : (tensor<1xf32>) -> tensor<1xi32>
  // expected-error @below {{a size depends on data, and nothing limits it}}
  %0 = stablehlo.dynamic_iota %shape, dim = 0 : (tensor<1xi32>) -> tensor<?xi32>
  return %0 : tensor<?xi32>
}

// -----

func.func @assertion_on_a_number(%ok: tensor<i32>) {
  // expected-error @below {{a shape_assertion needs a tensor<i1> as its first operand}}
  stablehlo.custom_call @shape_assertion(%ok) {has_side_effect = true} : (tensor<i32>) -> ()
  return
}

// -----

func.func @false_assertion(%x: tensor<3xf32>) {
  %n = stablehlo.get_dimension_size %x, dim = 0 : (tensor<3xf32>) -> tensor<i32>
  %ok = stablehlo.compare NE, %n, %n : (tensor<i32>, tensor<i32>) -> tensor<i1>
  // expected-error @below {{found 3 rows}}
  stablehlo.custom_call @shape_assertion(%ok, %n) {has_side_effect = true, error_message = "found {0} rows"} : (tensor<i1>, tensor<i32>) -> ()
  return
}

// -----

func.func @never_equal(%x: tensor<?xf32>, %fill: tensor<f32>) -> tensor<?xf32> {
  %0 = stablehlo.pad %x, %fill, low = [1], high = [0], interior = [0] : (tensor<?xf32>, tensor<f32>) -> tensor<?xf32>
  // expected-error @below {{needs equal sizes in dimension 0, but arg0.0 = 0 differs from arg0.0 + 1 = 1}}
  %1 = stablehlo.add %x, %0 : tensor<?xf32>
  return %1 : tensor<?xf32>
}

// -----

func.func @beyond_the_bound(%x: tensor<?xf32, #stablehlo.bounds<4>>) -> tensor<5xf32> {
  // expected-error-re @below {{the program accepts no arg0.0 in 0..4: {{.*}} needs a slice within dimension 0}}
  %0 = stablehlo.slice %x [0:5] : (tensor<?xf32, #stablehlo.bounds<4>>) -> tensor<5xf32>
  return %0 : tensor<5xf32>
}

// -----

func.func @negative_size() -> tensor<?xi32> {
  %two = stablehlo.constant dense<2> : tensor<1xi32>
  %shape = stablehlo.negate %two : tensor<1xi32>
  // expected-error @below {{needs sizes that are not negative, but 0 is more than -2}}
  %0 = stablehlo.dynamic_iota %shape, dim = 0 : (tensor<1xi32>) -> tensor<?xi32>
  return %0 : tensor<?xi32>
}

// -----

func.func @grows(%p: tensor<i1>, %x: tensor<?xf32>) -> tensor<?xf32> {
  // expected-error @below {{a size grows in this loop, and nothing limits it}}
  %0 = stablehlo.while(%a = %x) : tensor<?xf32>
  cond {
    stablehlo.return %p : tensor<i1>
  } do {
    %1 = stablehlo.concatenate %a, %a, dim = 0 : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
    stablehlo.return %1 : tensor<?xf32>
  }
  return %0 : tensor<?xf32>
}

// -----

func.func @overflows(%x: tensor<?xf32>, %fill: tensor<f32>) -> tensor<?xf32> {
  %0 = stablehlo.pad %x, %fill, low = [4611686018427387904], high = [0], interior = [0] : (tensor<?xf32>, tensor<f32>) -> tensor<?xf32>
  // expected-error @below {{a size of stablehlo.concatenate overflows 64 bits}}
  %1 = stablehlo.concatenate %0, %0, dim = 0 : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
  return %1 : tensor<?xf32>
}

// -----

func.func @reshape_to_unknown(%x: tensor<?x2xf32>) {
  // expected-error @below {{stablehlo.reshape needs a result type with a static shape}}
  %0 = stablehlo.reshape %x : (tensor<?x2xf32>) -> tensor<?xf32, #stablehlo.bounds<8>>
  return
}

// -----

func.func @custom_call(%x: tensor<f32>) -> tensor<f32> {
  // expected-error @below {{the custom call 'mystery' is unknown}}
  %0 = stablehlo.custom_call @mystery(%x) : (tensor<f32>) -> tensor<f32>
  return %0 : tensor<f32>
}

// -----

func.func @other_dialect() {
  // expected-error @below {{func.call is not supported yet}}
  call @other_dialect() : () -> ()
  return
}

// -----

// expected-error @below {{expected one public function, as stablehlo-inline leaves it}}
module {
  func.func @a() { return }
  func.func @b() { return }
}
