// RUN: plait-opt %s --stablehlo-apply-ranges | FileCheck %s

!i = tensor<?xi32, #plait.sizes<[n]>>
!l = tensor<?xi64, #plait.sizes<[n]>>
!b = tensor<?xi1, #plait.sizes<[n]>>
!f = tensor<?xf32, #plait.sizes<[n]>>
#rows = #stablehlo.gather<collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>

module attributes {plait.symbols = [
    #plait.symbol<"n", min = 1, typical = 8, max = 512, argument = 0, dimension = 0>]} {
  // CHECK-LABEL: @checks
  // CHECK-NEXT: %[[I:.*]] = stablehlo.iota
  // CHECK-NEXT: "stablehlo.gather"(%arg0, %[[I]]) {{.*}}plait.in_bounds = array<i64: 0>
  // CHECK-NEXT: "stablehlo.gather"(%arg1, %[[I]])
  // CHECK-NOT: plait.in_bounds
  func.func @checks(%long: tensor<512xf32>, %short: tensor<511xf32>, %other: !i) -> (!f, !f) {
    %zero = stablehlo.constant dense<0> : tensor<i32>
    %zeros = stablehlo.broadcast_in_dim %zero, dims = [] : (tensor<i32>) -> !i
    %i = stablehlo.iota dim = 0 : !i
    %negative = stablehlo.compare LT, %i, %zeros : (!i, !i) -> !b
    %j = stablehlo.select %negative, %other, %i : !b, !i
    %0 = "stablehlo.gather"(%long, %j) {dimension_numbers = #rows, slice_sizes = array<i64: 1>}
        : (tensor<512xf32>, !i) -> !f
    %1 = "stablehlo.gather"(%short, %j) {dimension_numbers = #rows, slice_sizes = array<i64: 1>}
        : (tensor<511xf32>, !i) -> !f
    return %0, %1 : !f, !f
  }

  // CHECK-LABEL: @clamps
  // CHECK-DAG: %[[N:.*]] = plait.size
  // CHECK-DAG: %[[KEPT:.*]] = stablehlo.minimum
  // CHECK: return %[[N]], %[[N]], %[[KEPT]]
  func.func @clamps() -> (tensor<i32>, tensor<i32>, tensor<i32>) {
    %one = stablehlo.constant dense<1> : tensor<i32>
    %most = stablehlo.constant dense<512> : tensor<i32>
    %less = stablehlo.constant dense<511> : tensor<i32>
    %n = plait.size <n> : tensor<i32>
    %0 = stablehlo.clamp %one, %n, %most : tensor<i32>
    %1 = stablehlo.maximum %one, %n : tensor<i32>
    %2 = stablehlo.minimum %less, %n : tensor<i32>
    return %0, %1, %2 : tensor<i32>, tensor<i32>, tensor<i32>
  }

  // CHECK-LABEL: @narrows
  // CHECK: stablehlo.multiply {{.*}}xi32
  // CHECK: stablehlo.add {{.*}}xi32
  // CHECK: stablehlo.multiply {{.*}}xi64
  func.func @narrows() -> !l {
    %i = stablehlo.iota dim = 0 : !l
    %0 = stablehlo.multiply %i, %i : !l
    %1 = stablehlo.add %0, %i : !l
    %2 = stablehlo.multiply %1, %1 : !l
    return %2 : !l
  }
}
