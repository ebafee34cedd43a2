include "mlir/Pass/PassBase.td"

def ToKernelFormsPass : Pass<"stablehlo-to-kernel-forms"> {
  let summary = "Leaves products, gathers, scatters and windows in the forms that kernels take";
  let description = [{
    - The operands of a `dot_general` or a `convolution` get one type, and are rounded as its
      algorithm says.
    - A `scatter` whose windows can overlap in part gets them as the last dimensions of its updates.
    - A `gather` gets slices of size 1 in its collapsed dimensions.
    - A `reduce_window` that is a running total becomes a scan.

    ```mlir
    %0 = "stablehlo.reduce_window"(%x, %zero) {window_dimensions = [8], padding = [[7, 0]]}
    ```
    becomes
    ```mlir
    %0 = "stablehlo.plait.scan"(%x, %zero) {dimension = 0, reverse = false}
    ```
  }];
  let dependentDialects = ["::plait::SizesDialect"];
}

def ExpandCompoundsPass : Pass<"stablehlo-expand-compounds"> {
  let summary = "Rewrites the ops that are a few simpler ones put together";
  let description = [{
    - The batch norms become sums and elementwise ops, in at least f32.
    - A `map` becomes its body on whole tensors, or else a loop over the elements.
    - `select_and_scatter` becomes a `reduce_window` that finds positions, and a `scatter` or, if
      the windows tile the operand, a `select`.

    ```mlir
    %0 = "stablehlo.batch_norm_inference"(%x, %scale, %offset, %mean, %variance) {epsilon = 0.001}
    ```
    becomes, but for broadcasts,
    ```mlir
    %deviation = stablehlo.sqrt (%variance + 0.001)
    %0 = (%x - %mean) / %deviation * %scale + %offset
    ```
  }];
  let dependentDialects = ["::plait::SizesDialect"];
}

def ExpandRandomPass : Pass<"stablehlo-expand-random"> {
  let summary = "Spells out the random generators in integer arithmetic";
  let description = [{
    `rng_bit_generator` gives the bits that XLA gives on a CPU, where the default is Philox.
    `rng` runs Philox with a new key each time.

    ```mlir
    %0 = stablehlo.rng %a, %b, %shape, distribution = UNIFORM
    ```
    becomes
    ```mlir
    %key = stablehlo.plait.seed : tensor<ui64>
    %counters = stablehlo.iota dim = 0
    ...
    ```
  }];
  let dependentDialects = ["::plait::SizesDialect"];
}

def ExpandBodiesPass : Pass<"stablehlo-expand-bodies"> {
  let summary = "Leaves only bodies of scalar arithmetic, which kernels can run";
  let description = [{
    From any other body of a `reduce`, `reduce_window`, scan, `scatter` or `sort`, what does not
    depend on its arguments moves out. If that is not enough, the op becomes `while` loops that
    run the body on one element at a time. Windows must have lost their padding.

    ```mlir
    %0 = stablehlo.reduce(%x init: %zero) across dimensions = [0] reducer(%a, %b) { BODY }
    ```
    becomes
    ```mlir
    %0:2 = stablehlo.while(%a = %zero, %i = %start) cond { ... } do {
      %b = stablehlo.dynamic_slice %x, %i, sizes = [1]
      BODY
    }
    ```
  }];
  let dependentDialects = ["::plait::SizesDialect"];
}

def ExpandBitsPass : Pass<"stablehlo-expand-bits"> {
  let summary = "Spells out the ops that work on the bits of numbers";
  let description = [{
    `bitcast_convert` between widths and `reduce_precision` become shifts and masks, which fuse
    with their neighbours. The first part of a number holds its lowest bits.
    ```mlir
    %1 = stablehlo.bitcast_convert %x : (tensor<ui16>) -> tensor<2xui8>
    ```
    becomes
    ```mlir
    %0 = stablehlo.shift_right_logical %repeated_x, %zero_and_eight : tensor<2xui16>
    %1 = stablehlo.convert %0 : (tensor<2xui16>) -> tensor<2xui8>
    ```
  }];
}

def ExpandQuantizedPass : Pass<"stablehlo-expand-quantized", "::mlir::ModuleOp"> {
  let summary = "Gives quantized tensors the type of their stored integers";
  let description = [{
    An op that only moves elements works on those. Any other dequantizes its operands and
    quantizes its results, with two ops that backends can recognize.
    ```mlir
    %1 = stablehlo.tanh %x : tensor<4x!quant.uniform<i8:f32, 0.5:3>>
    ```
    becomes
    ```mlir
    %0 = stablehlo.plait.dequantize %x, %halves, %threes
    %t = stablehlo.tanh %0 : tensor<4xf32>
    %1 = stablehlo.plait.quantize %t, %halves, %threes {max = 127, min = -128}
    ```
  }];
}

def ExpandChloPass : Pass<"stablehlo-expand-chlo"> {
  let summary = "Writes CHLO's ops in StableHLO";
  let description = [{
    Broadcasts become explicit, special functions become formulas, and a scan becomes a loop.
    ```mlir
    %1 = chlo.broadcast_add %row, %matrix : (tensor<3xf32>, tensor<2x3xf32>) -> tensor<2x3xf32>
    ```
    becomes
    ```mlir
    %0 = stablehlo.broadcast_in_dim %row, dims = [1] : (tensor<3xf32>) -> tensor<2x3xf32>
    %1 = stablehlo.add %0, %matrix : tensor<2x3xf32>
    ```
  }];
}

def ExpandLinearAlgebraPass : Pass<"stablehlo-expand-linear-algebra"> {
  let summary = "Turns factorizations and solves into calls of the runtime's LAPACK module";
  let description = [{
    It takes `cholesky`, `triangular_solve`, JAX's LAPACK calls, `Qr`, `Eigh` and the product of
    reflectors. Every tensor of a call is [batch, rows, columns].
    ```mlir
    %q, %taus = stablehlo.custom_call @Qr(%a) : (tensor<4x3xf32>) -> (tensor<4x3xf32>, tensor<3xf32>)
    ```
    becomes, between reshapes,
    ```mlir
    %q, %taus = stablehlo.plait.library_call "lapack.sgeqrf"(%a) options []
        : (tensor<1x4x3xf32>) -> (tensor<1x4x3xf32>, tensor<1x3x1xf32>)
    ```
  }];
}

def ExpandFftPass : Pass<"stablehlo-expand-fft"> {
  let summary = "Writes Fourier transforms as mixed-radix stages of ordinary ops";
  let description = [{
    A length with a large prime factor takes two transforms of a longer power of two. Many short
    real signals take one product.
    ```mlir
    %y = stablehlo.fft %x, type = FFT, length = [32]
    ```
    becomes, on real and imaginary parts and between reshapes,
    ```mlir
    %0 = stablehlo.dot_general %x, %transform_of_8
    %1 = ... %0 times the twiddle factors, transposed
    %y = stablehlo.dot_general %1, %transform_of_4
    ```
  }];
}

def ExpandComplexPass : Pass<"stablehlo-expand-complex", "::mlir::ModuleOp"> {
  let summary = "Splits each complex value into a real and an imaginary tensor";
  let description = [{
    Data movement and sums are repeated for each part, arithmetic becomes formulas, and loops,
    sorts and other reductions carry both parts. Arguments, results and library calls keep their
    complex types, which are reinterpreted as pairs of reals.
    ```mlir
    %1 = stablehlo.negate %z : tensor<4xcomplex<f32>>
    ```
    becomes
    ```mlir
    %re = stablehlo.negate %z_re : tensor<4xf32>
    %im = stablehlo.negate %z_im : tensor<4xf32>
    ```
  }];
}

def WidenFloatsPass : Pass<"stablehlo-widen-floats", "::mlir::ModuleOp"> {
  let summary = "Computes in f64, which tells `plait verify` how much is rounding";
  let description = [{
    Signatures, constants, library calls and the ops that depend on a float's bits keep their types.

    ```mlir
    %0 = stablehlo.tanh %x : tensor<4xf32>
    return %0
    ```
    becomes
    ```mlir
    %1 = stablehlo.convert %x : (tensor<4xf32>) -> tensor<4xf64>
    %2 = stablehlo.tanh %1 : tensor<4xf64>
    %0 = stablehlo.convert %2 : (tensor<4xf64>) -> tensor<4xf32>
    return %0
    ```
  }];
}

def ExpandWindowsPass : Pass<"stablehlo-expand-windows"> {
  let summary = "Leaves windows with only strides and window dilations";
  let description = [{
    The padding and input dilation of `convolution` and `reduce_window` become a `pad`, and
    `window_reversal` becomes a `reverse` of the kernel. So every window lies inside its operand.

    ```mlir
    %0 = stablehlo.convolution(%x, %w) window = {pad = [[1, 1]]}
    ```
    becomes
    ```mlir
    %0 = stablehlo.pad %x, %zero, low = [0, 1, 0], high = [0, 1, 0], interior = [0, 0, 0]
    %1 = stablehlo.convolution(%0, %w) window = {}
    ```
  }];
}

def ControlFlowToSCFPass : Pass<"stablehlo-control-flow-to-scf"> {
  let summary = "Turns `while` and `case` into `scf` ops on tensors";
  let description = [{
    The `before` region of each `scf.while` holds the condition, and forwards its arguments
    unchanged and in order. The last branch of a `case` becomes the default of an
    `scf.index_switch`, so it also takes every index that is out of range. An op that is marked
    `plan.whole` stays, with all that it holds.

    ```mlir
    %0 = "stablehlo.case"(%i) ({ stablehlo.return %a }, { stablehlo.return %b })
    ```
    becomes
    ```mlir
    %0 = tensor.extract %i[]
    %1 = arith.index_cast %0 : i32 to index
    %2 = scf.index_switch %1 case 0 { scf.yield %a } default { scf.yield %b }
    ```
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::scf::SCFDialect", "::mlir::tensor::TensorDialect"
  ];
}

def ExpandCustomCallsPass : Pass<"stablehlo-expand-custom-calls", "::mlir::ModuleOp"> {
  let summary = "Turns the custom calls that have handlers into calls of the runtime";
  let description = [{
    The module lists them in `plait.custom_calls`. Each takes and gives one more scalar, by which
    `stablehlo-order-effects` orders those with side effects.

    ```mlir
    stablehlo.custom_call @print(%x) {has_side_effect = true, plait.handled}
    ```
    becomes
    ```mlir
    %1 = stablehlo.plait.library_call "custom.call"(%x, %false) options [0] {plait.has_effect}
    ```
  }];
}

def OrderEffectsPass : Pass<"stablehlo-order-effects", "::mlir::ModuleOp"> {
  let summary = "Turns the order of the library calls that have effects into dataflow";
  let description = [{
    They hand a scalar from one to the next, through loops and branches, and out of the entry. So
    later passes need not know of effects: they keep these calls, and their order, as any dataflow.

    ```mlir
    %1 = stablehlo.plait.library_call "custom.call"(%x, %false) options [0] {plait.has_effect}
    return
    ```
    becomes
    ```mlir
    %1 = stablehlo.plait.library_call "custom.call"(%x, %false) options [0]
    return %1
    ```
  }];
}

def DropOrderingPass : Pass<"stablehlo-drop-ordering", "::mlir::ModuleOp"> {
  let summary = "Drops the result that kept side effects alive, once no pass erases dead code";
  let description = [{
    ```mlir
    func.func @main() -> (tensor<f32>, tensor<i1> {plait.ordering})
    ```
    becomes
    ```mlir
    func.func @main() -> tensor<f32>
    ```
  }];
}
