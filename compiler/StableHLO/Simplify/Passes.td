include "mlir/Pass/PassBase.td"

def ExpandSmallMatricesPass : Pass<"stablehlo-expand-small-matrices"> {
  let summary = "Writes out Cholesky, LU, QR and triangular solves of small real matrices";
  let description = [{
    Each entry is a tensor over the batch, so a batch runs one problem in each lane, and a single
    problem stays in registers.

    ```mlir
    %x = stablehlo.plait.library_call "lapack.strsm"(%a, %b) options [...]
        : (tensor<9x2x2xf32>, tensor<9x2x1xf32>)
    ```
    becomes, on slices of `%a` and `%b`,
    ```mlir
    %x0 = %b0 / %a00
    %x1 = (%b1 - %a10 * %x0) / %a11
    %x = stablehlo.concatenate %x0, %x1, dim = 1
    ```
  }];
}

def SimplifyPass : Pass<"stablehlo-simplify"> {
  let summary = "Brings StableHLO with known sizes into a normal form";
  let description = [{
    Every rule holds for all sizes and is exact under IEEE rules, except where this list says. None
    reads a large constant.

    - Identities go; chains of reshapes, transposes, broadcasts, slices, pads and converts join.
    - An op that only adds or moves dimensions of size 1 is a `reshape`.
    - A splat is a rank-0 constant, broadcast. So are the scalar operands of `select` and `clamp`.
    - An elementwise op on broadcasts happens before the broadcast.
    - Scalar integer arithmetic folds to constants and `plait.size`. Of scalar floats, so do
      comparisons, and the differences and conversions from integers that need no rounding.
    - A `gather` of one slice is a `dynamic_slice`, and that with known starts is a `slice`.
    - A `scatter` of one window is a `dynamic_update_slice`, and one that overwrites its whole
      operand is its update.
    - In a loop, a choice between a long array and an update of it is an update. So is its sum with
      an update of zeros, which leaves a -0 elsewhere as it is. An update of most of such an
      array, at known starts, is a `select` if the old one has other readers.
    - An op on one element has rank 0, and a `reduce` of one element is its body.
    - An argmax or argmin of floats compares no positions.
    - `dot_general` and `convolution` absorb the transposes of their operands.
    - A `case` on a constant is its branch. Loops lose their unchanged, duplicate and dead values.
    - A counted loop of one trip is its body, and one of a few light trips is unrolled. In any
      other, an index that the counter's range keeps from being negative is not wrapped, and the
      start of a window that it keeps inside is marked `plait.in_bounds`, and not clamped.
    - What a scan stacks is computed again where it is read, if a few simple ops make it from
      other stacks.
    - Invariants leave loops, except what is free anyway: broadcasts, iotas and ops on constants.
    - Equal ops merge, so a region may come to use a value from outside it.

    ```mlir
    %0 = stablehlo.transpose %w, dims = [1, 0]
    %1 = stablehlo.dot_general %x, %0, contracting_dims = [1] x [0]
    %2 = stablehlo.multiply %1, %ones
    ```
    becomes
    ```mlir
    %1 = stablehlo.dot_general %x, %w, contracting_dims = [1] x [1]
    ```
  }];
  let dependentDialects = ["::plait::SizesDialect"];
}

def ExpandPowersPass : Pass<"stablehlo-expand-powers"> {
  let summary = "Writes a power with a small, constant, whole or half exponent as products and a root";
  let description = [{
    ```mlir
    %0 = stablehlo.power %x, -1.5
    ```
    becomes, but for the signs of zero and infinity,
    ```mlir
    %r = 1 / %x
    %0 = stablehlo.sqrt %r * %r
    ```
  }];
}

def TransposeInvariantsPass : Pass<"stablehlo-transpose-invariants"> {
  let summary = "Gives long rows to a tall, narrow matrix that a loop multiplies by vectors";
  let description = [{
    ```mlir
    stablehlo.while ... { stablehlo.dot_general %a, %x, contracting_dims = [1] x [0] }
    ```
    becomes, for an `%a` of 200 by 10,
    ```mlir
    %t = stablehlo.transpose %a, dims = [1, 0]
    stablehlo.while ... { stablehlo.dot_general %t, %x, contracting_dims = [0] x [0] }
    ```
  }];
}

def ApplyRangesPass : Pass<"stablehlo-apply-ranges", "::mlir::ModuleOp"> {
  let summary = "Removes the checks, clamps and wide arithmetic that ranges of integers make needless";
  let description = [{
    The ranges are those of MLIR's `IntegerRangeAnalysis`, which the declared sizes feed. Starts that
    are in bounds are marked, and arithmetic on i64 whose numbers fit is done in i32.

    ```mlir
    %i = stablehlo.iota dim = 0 : tensor<?xi32, #plait.sizes<[n]>>   // n is at most 512
    %negative = stablehlo.compare LT, %i, %zero
    %0 = stablehlo.select %negative, %wrapped, %i
    %1 = stablehlo.gather %table, %0                                 // of 512 rows
    ```
    becomes
    ```mlir
    %1 = stablehlo.gather %table, %i {plait.in_bounds = array<i64: 0>}
    ```
  }];
  let options = [Option<"annotate", "annotate", "bool", "false",
                        "Only show the ranges, in an attribute of each op">];
  let dependentDialects = ["::plait::stablehlo::StablehloDialect"];
}
