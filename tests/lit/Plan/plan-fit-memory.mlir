// RUN: plait-opt %s --plan-fit-memory=limit=9000 | FileCheck %s --check-prefix=FITS
// RUN: plait-opt %s --plan-fit-memory=limit=8400 | FileCheck %s --check-prefix=REORDERED
// RUN: plait-opt %s --plan-fit-memory=limit=4400 | FileCheck %s --check-prefix=RECOMPUTED
// RUN: not plait-opt %s --plan-fit-memory=limit=4000 2>&1 | FileCheck %s --check-prefix=REFUSED

!large = tensor<1024xf32>
!medium = tensor<128xf32>
!small = tensor<f32>

// FITS-LABEL: @main
// FITS-NEXT: @widen
// FITS-NEXT: @grow

// REORDERED-LABEL: @main
// REORDERED-NOT: @widen
// REORDERED-COUNT-2: @grow
// REORDERED-NOT: @grow
// REORDERED: return

// RECOMPUTED-LABEL: @main
// RECOMPUTED-COUNT-3: @grow
// RECOMPUTED: return

// REFUSED: error: the program needs {{.*}} bytes of scratch memory, even when reordered and recomputed; the limit is 4000 bytes
// REFUSED: plan-fit-memory.mlir:{{.*}} note: this f32[1024] takes 4096 bytes at the peak
func.func @main(%x: !small) -> !small {
  %early = plan.call @widen(%x) : (!small) -> !medium
  %waits = plan.call @grow(%x) : (!small) -> !large
  %0 = plan.call @shrink(%waits, %x) : (!large, !small) -> !small
  %1 = plan.call @grow(%0) : (!small) -> !large
  %2 = plan.call @shrink(%1, %x) : (!large, !small) -> !small
  %3 = plan.call @shrink(%waits, %2) : (!large, !small) -> !small
  %4 = plan.call @finish(%3, %early) : (!small, !medium) -> !small
  return %4 : !small
}

func.func private @widen(%x: !small) -> !medium attributes {plan.scratch = #plait.size<0>} {
  %0 = stablehlo.broadcast_in_dim %x, dims = [] : (!small) -> !medium
  return %0 : !medium
}
func.func private @grow(%x: !small) -> !large attributes {plan.scratch = #plait.size<0>} {
  %0 = stablehlo.broadcast_in_dim %x, dims = [] : (!small) -> !large
  return %0 : !large
}
func.func private @shrink(%x: !large, %y: !small) -> !small attributes {plan.scratch = #plait.size<0>} {
  return %y : !small
}
func.func private @finish(%x: !small, %y: !medium) -> !small attributes {plan.scratch = #plait.size<0>} {
  return %x : !small
}
