// In the order in which they run.

include "mlir/Pass/PassBase.td"

def WinogradPass : Pass<"cpu-winograd"> {
  let summary = "Halves the products of a large f32 convolution whose window is 3 wide";
  let description = [{
    It leaves alone a convolution of the highest precision.

    ```mlir
    %0 = stablehlo.convolution(%x, %w) : (tensor<1x58x58x64xf32>, tensor<3x3x64x64xf32>)
    ```
    becomes, between sums of multiples of slices,
    ```mlir
    %1 = stablehlo.convolution(%points, %u) {feature_group_count = 6}
        : (tensor<1x58x14x384xf32>, tensor<64x3x1x384xf32>)
    ```
  }];
}

def PackContractionsPass : Pass<"cpu-pack-contractions"> {
  let summary = "Rewrites dots and convolutions as `cpu.matmul`";
  let description = [{
    Packing is written as ordinary transposes, pads and reshapes. So it moves into `prepare` for
    a weight, and fuses with its producer otherwise. Products that are too thin to repay it stay
    as they are, and become reductions. A dot's bf16, f16 and small integer weights are packed apart
    from their scales and zero points, and widened at run time. Integers of 16 bits or fewer are
    multiplied in pairs, and so is bf16 where the processor and `flush-subnormals` allow it.

    ```mlir
    %0 = stablehlo.dot_general %x, %w : (tensor<8x4xf32>, tensor<4x32xf32>)
    ```
    becomes
    ```mlir
    %1 = stablehlo.reshape %w : tensor<4x2x16xf32>
    %2 = stablehlo.transpose %1 : tensor<2x4x16xf32>
    %0 = cpu.matmul %x, %2 batch <[]> rows <[4]> taps <[]> by <[]> depth <4>
    ```
  }];
  let dependentDialects = ["::plait::cpu::CPUDialect"];
}

def SinkTransposesPass : Pass<"cpu-sink-transposes"> {
  let summary = "Moves the transpose after a product down, until it meets the next one's";
  let description = [{
    So a network that keeps its channels first runs with them last from its first convolution to
    its last, and what follows each convolution is still its epilogue.

    ```mlir
    %1 = stablehlo.transpose %product, dims = [0, 3, 1, 2]
    %2 = stablehlo.tanh %1
    %3 = stablehlo.transpose %2, dims = [0, 2, 3, 1]
    ```
    becomes
    ```mlir
    %3 = stablehlo.tanh %product
    ```
  }];
}

def SplitDepthPass : Pass<"cpu-split-depth"> {
  let summary = "Cuts the long sums of a product with few results into chunks that threads can share";
  let description = [{
    The gradient of a layer's weights is such a product.

    ```mlir
    %0 = cpu.matmul %x, %packed batch <[]> rows <[4096]> taps <[]> by <[]> depth <4096>
    ```
    becomes
    ```mlir
    %1 = cpu.matmul %x, %chunks batch <[1024]> rows <[4096]> taps <[]> by <[]> depth <1024>
    %0 = stablehlo.reduce(%1) across dimensions = [0]
    ```
  }];
}

def SplitBandsPass : Pass<"cpu-split-bands"> {
  let summary = "Lets a thin product read a large matrix a few rows at a time, from end to end";
  let description = [{
    Its sums would run down the columns, which the processor's prefetcher cannot follow.

    ```mlir
    %0 = stablehlo.dot_general %x, %w : (tensor<512xf32>, tensor<512x1024xf32>)
    ```
    becomes, after reshapes,
    ```mlir
    %1 = stablehlo.dot_general %x, %w {kernel.stored} : (tensor<32x16xf32>, tensor<32x16x1024xf32>)
    %0 = stablehlo.reduce(%1) across dimensions = [0]
    ```
  }];
}

def SplitComponentsPass : Pass<"cpu-split-components"> {
  let summary = "Reduces the few components of short vectors side by side";
  let description = [{
    They then share one loop, so what they have in common, such as the distance between two
    bodies, is computed once and never stored.

    ```mlir
    %0 = stablehlo.reduce(%x) across dimensions = [1] : tensor<99x99x2xf32>
    ```
    becomes
    ```mlir
    %1:2 = stablehlo.reduce(%x[..., 0:1], %x[..., 1:2]) across dimensions = [1]
    %0 = stablehlo.concatenate %1#0, %1#1, dim = 1
    ```
  }];
}

def SplitScattersPass : Pass<"cpu-split-scatters"> {
  let summary = "Gives each chunk of a long segment sum or histogram sums of its own";
  let description = [{
    Threads can share the chunks, which are a batch. Their number is fixed, so every thread count
    gives the same bits.

    ```mlir
    %0 = stablehlo.scatter(%sums, %at, %x) : (tensor<10xf32>, ..., tensor<40003xf32>)
    ```
    becomes
    ```mlir
    %1 = stablehlo.scatter(%zeros, ...) : (tensor<8x10xf32>, ..., tensor<8x5000xf32>)
    %2 = stablehlo.add %sums, %1[0], ..., %1[7]
    %0 = stablehlo.scatter(%2, ...) : (tensor<10xf32>, ..., tensor<3xf32>)
    ```
  }];
}

def RunPreparePass : Pass<"cpu-run-prepare", "::mlir::ModuleOp"> {
  let summary = "Compiles `prepare` for this machine, runs it, and keeps its results";
  let description = [{
    ```mlir
    %w = plan.prepared 0 : tensor<4x8xf32>
    ```
    becomes
    ```mlir
    %w = plan.constant dense_resource<prepared> : tensor<4x8xf32>
    ```
  }];
  let dependentDialects = ["::plait::cpu::CPUDialect"];
}

def JoinReductionsPass : Pass<"cpu-join-reductions"> {
  let summary = "Makes one pass of reductions that read the same values";
  let description = [{
    ```mlir
    %0 = stablehlo.reduce(%x init: %zero) applies stablehlo.add across dimensions = [1]
    %1 = stablehlo.reduce(%squares init: %zero) applies stablehlo.add across dimensions = [1]
    ```
    becomes
    ```mlir
    %0:2 = stablehlo.reduce(%x init: %zero), (%squares init: %zero) across dimensions = [1]
    ```
  }];
}

def HoistPackingPass : Pass<"cpu-hoist-packing", "::mlir::ModuleOp"> {
  let summary = "Packs an operand of a product before the loops in which it does not change";
  let description = [{
    Such are the weights of a recurrent network, when they are arguments.

    ```mlir
    scf.while { plan.call @cpu::@cluster0(%state, %weights) }
    ```
    becomes
    ```mlir
    %packed = plan.call @cpu::@packing(%weights)
    scf.while { plan.call @cpu::@cluster0(%state, %weights, %packed) }
    ```
  }];
}

def JoinProductsPass : Pass<"cpu-join-products", "::mlir::ModuleOp"> {
  let summary = "Lets the kernel of a product compute an operand, a piece at a time";
  let description = [{
    That is the packed operand, if it widens weights or the product has few rows.

    ```mlir
    %packed = plan.call @map0(%w)
    %0 = plan.call @matmul1(%x, %packed)
    ```
    becomes
    ```mlir
    %0 = plan.call @matmul2(%x, %w)
    ```

    Or it is the left one, if each of its rows follows from a row of another product, as in
    attention.

    ```mlir
    %scores = plan.call @matmul0(%queries, %keys)
    %weights = plan.call @row1(%scores, %mask)
    %mixed = plan.call @matmul2(%weights, %values)
    ```
    becomes
    ```mlir
    %mixed = plan.call @attention2(%values, %mask, %queries, %keys)
    ```
  }];
}

def ChooseLayoutsPass : Pass<"cpu-choose-layouts", "::mlir::ModuleOp"> {
  let summary = "Stores a batch of tiny problems so that each lane runs one";
  let description = [{
    Where the schedules' cost model finds it cheaper, the tensors that only this backend's loop
    kernels see get their first dimension last in memory. Types stay as they are. It runs on the
    whole program, since such a tensor may cross loops and branches.

    ```mlir
    func.func @map0(%x: tensor<64x3xf32>) -> tensor<64x3x3xf32>
    ```
    becomes
    ```mlir
    func.func @map0(%x: tensor<64x3xf32>) -> tensor<64x3x3xf32>
        attributes {kernel.batch_last = array<i64: 1>}
    ```
  }];
}

def GeneratePass : Pass<"cpu-generate", "::mlir::ModuleOp"> {
  let summary = "Turns each kernel into a native function of loops over vectors";
  let description = [{
    ```mlir
    func.func @map0(%x: tensor<?xf32>) -> tensor<?xf32> { stablehlo.negate ... }
    ```
    becomes
    ```mlir
    llvm.func @map0(%context, %buffers, %sizes, %scratch) { ... shares out @map0.tasks ... }
    llvm.func @map0.tasks(%closure, %begin, %end) { scf.for ... arith.negf : vector<16xf32> }
    ```
  }];
  let options = [Option<"plain", "plain", "bool", "false", "Scalar loops on one thread, but for large products">];
  let dependentDialects = ["::plait::cpu::CPUDialect"];
}

def ExpandMatmulsPass : Pass<"cpu-expand-matmuls"> {
  let summary = "Rewrites `cpu.matmul` as its definition in StableHLO, which `plait verify` runs";
  let description = [{
    ```mlir
    %0 = cpu.matmul %x, %packed batch <[]> rows <[4]> taps <[]> by <[]> depth <4>
    ```
    becomes, but for reshapes,
    ```mlir
    %1 = stablehlo.gather(%x, %four_times_iota)
    %2 = stablehlo.slice(stablehlo.transpose %packed)
    %0 = stablehlo.dot_general %1, %2
    ```
  }];
  let dependentDialects = ["::plait::cpu::CPUDialect"];
}
