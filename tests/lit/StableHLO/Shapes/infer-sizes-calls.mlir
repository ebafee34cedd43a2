// RUN: plait-opt %s --split-input-file --stablehlo-infer-sizes --verify-diagnostics

func.func @main(%x: tensor<4xf32>) -> tensor<2xf32> {
  // expected-error @below {{the custom call 'mhlo.topk' needs real values, and results for them and for their 32-bit positions}}
  %0 = stablehlo.custom_call @mhlo.topk(%x) : (tensor<4xf32>) -> tensor<2xf32>
  return %0 : tensor<2xf32>
}

// -----

func.func @main(%x: tensor<4xf32>) -> tensor<2xf32> {
  // expected-error @below {{needs the option 'k', an integer from 0 on}}
  %0:2 = stablehlo.custom_call @mhlo.topk(%x) : (tensor<4xf32>) -> (tensor<2xf32>, tensor<2xi32>)
  return %0#0 : tensor<2xf32>
}

// -----

func.func @main(%x: tensor<4xf32>) -> tensor<5xf32> {
  // expected-error @below {{at least k elements in each row}}
  %0:2 = stablehlo.custom_call @mhlo.topk(%x) {mhlo.attributes = {k = 5}} : (tensor<4xf32>) -> (tensor<5xf32>, tensor<5xi32>)
  return %0#0 : tensor<5xf32>
}

// -----

func.func @main(%x: tensor<f32>) -> tensor<f32> {
  // expected-error @below {{needs a dimension to sort along, but its operand has rank 0}}
  %0:2 = stablehlo.custom_call @mhlo.topk(%x) : (tensor<f32>) -> (tensor<f32>, tensor<i32>)
  return %0#0 : tensor<f32>
}

// -----

func.func @main(%x: tensor<4xf32>) -> tensor<2xf64> {
  // expected-error @below {{needs results of its inputs' rank and element types}}
  %0:2 = stablehlo.custom_call @mhlo.topk(%x) : (tensor<4xf32>) -> (tensor<2xf64>, tensor<2xi32>)
  return %0#0 : tensor<2xf64>
}

// -----

func.func @main(%x: tensor<4xf32>, %k: tensor<f32>) -> tensor<?xf32> {
  // expected-error @below {{needs a k that follows from the arguments' sizes as operand 1}}
  %0:2 = stablehlo.custom_call @stablehlo.dynamic_top_k(%x, %k) : (tensor<4xf32>, tensor<f32>) -> (tensor<?xf32>, tensor<?xi32>)
  return %0#0 : tensor<?xf32>
}

// -----

func.func @main(%x: tensor<4xf32>) -> tensor<2xf32> {
  // expected-error @below {{needs an input and an initial value for each result}}
  %0 = stablehlo.custom_call @ApproxTopK(%x) : (tensor<4xf32>) -> tensor<2xf32>
  return %0 : tensor<2xf32>
}

// -----

func.func @main(%x: tensor<4xf32>, %start: tensor<f32>) -> tensor<2xf32> {
  // expected-error @below {{needs one called computation, of type (tensor<f32>, tensor<f32>) -> tensor<i1>}}
  %0 = stablehlo.custom_call @ApproxTopK(%x, %start) : (tensor<4xf32>, tensor<f32>) -> tensor<2xf32>
  return %0 : tensor<2xf32>
}

// -----

func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
  %one = stablehlo.constant dense<1> : tensor<1xi32>
  %pads = stablehlo.constant dense<0> : tensor<1x2xi32>
  // expected-error @below {{needs inputs and rank-0 initial values of its results' element types}}
  %0 = stablehlo.custom_call @stablehlo.dynamic_reduce_window(%x, %x, %one, %one, %one, %one, %pads)
      : (tensor<4xf32>, tensor<4xf32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>, tensor<1x2xi32>) -> tensor<4xf32>
  return %0 : tensor<4xf32>
}

// -----

func.func @main(%state: tensor<1xui64>) -> tensor<4xui32> {
  // expected-error @below {{must be a vector of at least two 64-bit words, but is tensor<1xui64>}}
  %0:2 = stablehlo.rng_bit_generator %state, algorithm = DEFAULT : (tensor<1xui64>) -> (tensor<1xui64>, tensor<4xui32>)
  return %0#1 : tensor<4xui32>
}

// -----

func.func @main(%state: tensor<2xui64>) -> tensor<?xui32> {
  // expected-error @below {{needs a state, a shape and an rng_algorithm}}
  %0:2 = stablehlo.custom_call @stablehlo.dynamic_rng_bit_generator(%state) : (tensor<2xui64>) -> (tensor<2xui64>, tensor<?xui32>)
  return %0#1 : tensor<?xui32>
}

// -----

func.func @main(%state: tensor<2xui64>, %shape: tensor<1xf32>) -> tensor<?xui32> {
  // expected-error @below {{needs a shape that follows from the arguments' sizes}}
  %0:2 = stablehlo.custom_call @stablehlo.dynamic_rng_bit_generator(%state, %shape) {rng_algorithm = #stablehlo<rng_algorithm PHILOX>}
      : (tensor<2xui64>, tensor<1xf32>) -> (tensor<2xui64>, tensor<?xui32>)
  return %0#1 : tensor<?xui32>
}
