// RUN: split-file %s %t

//--- manual
sdy.mesh @mesh = <["x"=2, "y"=2]>
func.func @main(%x: tensor<4x6xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"y"}, {}]>}) -> tensor<2x6xf32> {
  %0 = "sdy.manual_computation"(%x) <{in_shardings = #sdy.sharding_per_value<[<@mesh, [{"y"}, {"x"}]>]>,
      manual_axes = #sdy<manual_axes{"y"}>, out_shardings = #sdy.sharding_per_value<[<mesh<["x"=2, "y"=2]>, [{}, {}]>]>}> ({
  ^bb0(%own: tensor<2x6xf32>):
    "sdy.return"(%own) : (tensor<2x6xf32>) -> ()
  }) : (tensor<4x6xf32>) -> tensor<2x6xf32>
  return %0 : tensor<2x6xf32>
}
// RUN: plait-opt --import %t/manual | FileCheck %s --check-prefix=MANUAL
// MANUAL: mhlo.num_partitions = 4 : i64, plait.automatic_axes = ["x"], plait.has_manual_code
// MANUAL-NEXT: {plait.sharding = #stablehlo.plait_sharding<[2, 1] ["y", ""] dense<{{\[}}[0, 1], [2, 3]]>
// MANUAL-NEXT: %0 = stablehlo.plait.shard %arg0 by <[2, 1] ["y", ""] {{.*}} to tensor<2x6xf32>
// MANUAL-NEXT: return %0

//--- template
sdy.mesh @mesh = <MESH>
sdy.mesh @other = <["x"=2]>
func.func @main(%x: tensor<6xf32>) {
  sdy.manual_computation(%x) in_shardings=[SHARDINGS] out_shardings=[] manual_axes={"x", "z"} (%own: tensor<3xf32>) {
    sdy.return
  } : (tensor<6xf32>) -> ()
  return
}
// DEFINE: %{mesh} = ["x"=4]
// DEFINE: %{shardings} = <@mesh, [{"x"}]>
// DEFINE: %{refused} = sed -e 's/MESH/%{mesh}/' -e 's/SHARDINGS/%{shardings}/' %t/template \
// DEFINE:   | not plait-opt --import 2>&1 | grep -F

// RUN: %{refused} "has the size 6 in dimension 0, but the mesh cuts that into 4 equal parts"
// REDEFINE: %{shardings} = <@mesh, [{"z"}]>
// RUN: %{refused} "the mesh has no axis 'z'"
// REDEFINE: %{shardings} = <@mesh, [{"x", "x"}]>
// RUN: %{refused} "an axis of the mesh is used twice"
// REDEFINE: %{shardings} = <@mesh, [{"x":(1)3}]>
// RUN: %{refused} "the axis 'x' of size 4 has no part (1)3"
// REDEFINE: %{shardings} = <@mesh, [{}]>
// RUN: %{refused} "although no axis divides it"
// REDEFINE: %{shardings} = <@other, [{"x"}]>
// RUN: %{refused} "a mesh has 2 devices, but the program has 4"
// REDEFINE: %{shardings} = <@absent, [{"x"}]>
// RUN: %{refused} "its mesh is not defined"
// REDEFINE: %{shardings} =
// RUN: %{refused} "must take its operands and return its results, each with a sharding"
// REDEFINE: %{mesh} = ["x"=0]
// RUN: %{refused} "the axis 'x' has the size 0, but a mesh must have 1..65536 devices"
// REDEFINE: %{mesh} = ["x"=2], device_ids=[1, 1]
// RUN: %{refused} "the device ids of a mesh must be 0..1, in any order"
