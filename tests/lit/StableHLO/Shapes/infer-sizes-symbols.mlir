// The entry of an export with the shapes (2*h + 1), (b + h), (b + h) and the constraint b <= 3*h.

// RUN: plait-opt %s --stablehlo-inline --stablehlo-infer-sizes --stablehlo-verify-sizes | FileCheck %s
// CHECK: plait.constraints = [#plait.constraint<-b + 3*h, "b = {0} is too large for h = {1}", [b, h]>]
// CHECK-SAME: #plait.symbol<"h", min = 1, typical = 128, argument = 0, dimension = 0, scale = 2, offset = <1>>
// CHECK-SAME: #plait.symbol<"b", min = 0, typical = 128, argument = 1, dimension = 0, offset = <h>>]
// CHECK-NEXT: @main(%arg0: {{.*}}<[2*h + 1]>>, %arg1: {{.*}}<[b + h]>>, %arg2: {{.*}}<[b + h]>>)
// CHECK-NEXT: plait.size <b - 2*floordiv(b + 1, 2) + 1>
// CHECK-NEXT: return

// RUN: plait-opt %s --stablehlo-inline --stablehlo-infer-sizes=bounds=h=0..100,b=2..5..9,arg1.0=0..50 \
// RUN:   | FileCheck %s --check-prefix=BOUND
// BOUND: #plait.constraint<-b - h + 50, "arg1.0 = {0} is outside its bound 0..50", [b + h]>
// BOUND-SAME: <"h", min = 1, typical = 10, max = 100,
// BOUND-SAME: <"b", min = 2, typical = 5, max = 9,

// RUN: plait-opt %s --stablehlo-inline --stablehlo-infer-sizes=bounds=h=4..4 | FileCheck %s --check-prefix=FIXED
// FIXED: plait.symbols = [#plait.symbol<"b", min = 0, typical = 3, max = 12, argument = 1, dimension = 0, offset = <4>>]
// FIXED-NEXT: @main(%arg0: tensor<9xf32>,

// DEFINE: %{refuse} = not plait-opt %s --stablehlo-inline 2>&1 --stablehlo-infer-sizes=bounds
// RUN: %{refuse}=n=1..2 | FileCheck %s --check-prefix=UNKNOWN
// UNKNOWN: error: a bound is given for 'n', but the program has no such size; it has h, b{{$}}
// RUN: %{refuse}=h=1..2,b=7..8 | FileCheck %s --check-prefix=CONFLICT
// CONFLICT: error: the program accepts no b in 7..8 and h in 1..2: b = 7 is too large for h = 1
// RUN: %{refuse}=h=8 | FileCheck %s --check-prefix=FORM
// FORM: error: the bound 'h=8' is not NAME=MIN..MAX or NAME=MIN..TYPICAL..MAX
// RUN: %{refuse}=h=x..8 | FileCheck %s --check-prefix=NUMBER
// NUMBER: error: the bound 'h=x..8' has 'x' where a whole number from -2^61 to 2^63 - 1 belongs
// RUN: %{refuse}=h=-1..8 | FileCheck %s --check-prefix=NEGATIVE
// NEGATIVE: error: the bound of h starts at -1, but a dimension cannot be below 0
// RUN: %{refuse}=h=9..8 | FileCheck %s --check-prefix=EMPTY-RANGE
// EMPTY-RANGE: error: the bound 'h=9..8' is empty: its minimum 9 is above its maximum 8
// RUN: %{refuse}=h=1..9..8 | FileCheck %s --check-prefix=TYPICAL
// TYPICAL: error: the bound 'h=1..9..8' has the typical value 9, outside 1..8
// RUN: %{refuse}=h=1..8,h=1..9 | FileCheck %s --check-prefix=TWICE
// TWICE: error: the size 'h' is given two bounds

func.func @main(%x: tensor<?xf32>, %y: tensor<?xf32>, %z: tensor<?xf32>) -> tensor<i32> {
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %one = stablehlo.constant dense<1> : tensor<i32>
  %two = stablehlo.constant dense<2> : tensor<i32>
  %three = stablehlo.constant dense<3> : tensor<i32>
  %0 = stablehlo.get_dimension_size %x, dim = 0 : (tensor<?xf32>) -> tensor<i32>
  %1 = stablehlo.get_dimension_size %y, dim = 0 : (tensor<?xf32>) -> tensor<i32>
  %2 = stablehlo.get_dimension_size %z, dim = 0 : (tensor<?xf32>) -> tensor<i32>
  %even = stablehlo.subtract %0, %one : tensor<i32>
  %h = call @floor_divide(%even, %two) : (tensor<i32>, tensor<i32>) -> tensor<i32>
  %rest = call @remainder(%even, %two) : (tensor<i32>, tensor<i32>) -> tensor<i32>
  %b = stablehlo.subtract %1, %h : tensor<i32>

  %exact = stablehlo.compare EQ, %rest, %zero : (tensor<i32>, tensor<i32>) -> tensor<i1>
  stablehlo.custom_call @shape_assertion(%exact) {has_side_effect = true} : (tensor<i1>) -> ()
  %positive = stablehlo.compare GE, %h, %one : (tensor<i32>, tensor<i32>) -> tensor<i1>
  %same = stablehlo.compare EQ, %1, %2 : (tensor<i32>, tensor<i32>) -> tensor<i1>
  %both = stablehlo.and %positive, %same : tensor<i1>
  stablehlo.custom_call @shape_assertion(%both) {has_side_effect = true} : (tensor<i1>) -> ()
  %limit = stablehlo.multiply %h, %three : tensor<i32>
  %small = stablehlo.compare LE, %b, %limit : (tensor<i32>, tensor<i32>) -> tensor<i1>
  stablehlo.custom_call @shape_assertion(%small, %b, %h) {has_side_effect = true,
      error_message = "b = {0} is too large for h = {1}"} : (tensor<i1>, tensor<i32>, tensor<i32>) -> ()

  %result = call @wrapped(%b, %h) : (tensor<i32>, tensor<i32>) -> tensor<i32>
  return %result : tensor<i32>
}

func.func private @wrapped(%b: tensor<i32> {jax.global_constant = "b"},
                           %h: tensor<i32> {jax.global_constant = "h"}) -> tensor<i32> {
  %one = stablehlo.constant dense<1> : tensor<i32>
  %two = stablehlo.constant dense<2> : tensor<i32>
  %0 = stablehlo.subtract %b, %one : tensor<i32>
  %1 = call @remainder(%0, %two) : (tensor<i32>, tensor<i32>) -> tensor<i32>
  return %1 : tensor<i32>
}

func.func private @floor_divide(%a: tensor<i32>, %b: tensor<i32>) -> tensor<i32> {
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %one = stablehlo.constant dense<1> : tensor<i32>
  %quotient = stablehlo.divide %a, %b : tensor<i32>
  %rest = stablehlo.remainder %a, %b : tensor<i32>
  %0 = stablehlo.sign %a : tensor<i32>
  %1 = stablehlo.sign %b : tensor<i32>
  %opposite = stablehlo.compare NE, %0, %1 : (tensor<i32>, tensor<i32>) -> tensor<i1>
  %inexact = stablehlo.compare NE, %rest, %zero : (tensor<i32>, tensor<i32>) -> tensor<i1>
  %correct = stablehlo.and %opposite, %inexact : tensor<i1>
  %lower = stablehlo.subtract %quotient, %one : tensor<i32>
  %2 = stablehlo.select %correct, %lower, %quotient : tensor<i1>, tensor<i32>
  return %2 : tensor<i32>
}

func.func private @remainder(%a: tensor<i32>, %b: tensor<i32>) -> tensor<i32> {
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %rest = stablehlo.remainder %a, %b : tensor<i32>
  %0 = stablehlo.compare LT, %rest, %zero : (tensor<i32>, tensor<i32>) -> tensor<i1>
  %1 = stablehlo.compare LT, %b, %zero : (tensor<i32>, tensor<i32>) -> tensor<i1>
  %opposite = stablehlo.compare NE, %0, %1 : (tensor<i1>, tensor<i1>) -> tensor<i1>
  %inexact = stablehlo.compare NE, %rest, %zero : (tensor<i32>, tensor<i32>) -> tensor<i1>
  %correct = stablehlo.and %opposite, %inexact : tensor<i1>
  %shifted = stablehlo.add %rest, %b : tensor<i32>
  %2 = stablehlo.select %correct, %shifted, %rest : tensor<i1>, tensor<i32>
  return %2 : tensor<i32>
}
