// RUN: plait-opt %s --executor-lay-out-data | FileCheck %s

// An inherited constant keeps its place, and serves any with the same bytes.
// CHECK: executor.data = [dense<9> : tensor<65xi8>, dense<[1, 2]> : tensor<2xi8>, dense<[3, 4]> : tensor<2xi8>]
// CHECK: plan.constant {executor.offset = 192 : i64} dense<[3, 4]>
// CHECK: plan.constant {executor.offset = 128 : i64} dense<513>
// CHECK: plan.constant dense<[5, 6]>
module attributes {executor.data = [dense<9> : tensor<65xi8>, dense<[1, 2]> : tensor<2xi8>]} {
  func.func @main() -> (tensor<2xi8>, tensor<i16>) {
    %new = plan.constant dense<[3, 4]> : tensor<2xi8>
    %twin = plan.constant dense<0x0201> : tensor<i16>
    %unused = plan.constant dense<[5, 6]> : tensor<2xi8>
    return %new, %twin : tensor<2xi8>, tensor<i16>
  }
}
