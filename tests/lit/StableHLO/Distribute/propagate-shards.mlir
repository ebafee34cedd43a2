// RUN: plait-opt --import %s | plait-opt --stablehlo-number-ranks --stablehlo-shard-signature \
// RUN:   --stablehlo-propagate-shards \
// RUN:   | FileCheck %s --implicit-check-not=plait.unshard --implicit-check-not='plait.shard '

sdy.mesh @mesh = <["x"=2]>

// The argument takes the sharding that the loop wants of it.
// CHECK-LABEL: func @main(%arg0: tensor<4xf32> {plait.sharding = #stablehlo.plait_sharding<[2] ["x"]
// CHECK-SAME: -> (tensor<4xf32> {plait.sharding
// CHECK: stablehlo.while({{.*}}) : tensor<4xf32>
// CHECK: stablehlo.sine %{{.*}} : tensor<4xf32>
// CHECK: stablehlo.negate %{{.*}} : tensor<4xf32>
func.func @main(%x: tensor<8xf32>, %go: tensor<i1>) -> tensor<8xf32> {
  %0 = stablehlo.while(%y = %x) : tensor<8xf32> cond {
    stablehlo.return %go : tensor<i1>
  } do {
    %1 = sdy.manual_computation(%y) in_shardings=[<@mesh, [{"x"}]>] out_shardings=[<@mesh, [{"x"}]>]
        manual_axes={"x"} (%own: tensor<4xf32>) {
      %2 = stablehlo.sine %own : tensor<4xf32>
      sdy.return %2 : tensor<4xf32>
    } : (tensor<8xf32>) -> tensor<8xf32>
    stablehlo.return %1 : tensor<8xf32>
  }
  %3 = stablehlo.negate %0 : tensor<8xf32>
  return %3 : tensor<8xf32>
}
