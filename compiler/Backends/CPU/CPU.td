include "Plan/IR/Interfaces.td"
include "Sizes/SizesDialect.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def CPU_Dialect : Dialect {
  let name = "cpu";
  let cppNamespace = "::plait::cpu";
  let summary = "The backend of vectorized, threaded kernels. It takes every op";
  let dependentDialects = ["::mlir::LLVM::LLVMDialect", "::mlir::math::MathDialect",
                           "::mlir::scf::SCFDialect", "::mlir::vector::VectorDialect",
                           "::plait::executor::ExecutorDialect", "::plait::plan::PlanDialect",
                           "::plait::stablehlo::StablehloDialect"];
  let useDefaultAttributePrinterParser = 1;
}

def BackendAttr : AttrDef<CPU_Dialect, "Backend",
                          [DeclareAttrInterfaceMethods<BackendAttrInterface>]> {
  let mnemonic = "backend";
  let summary = "With `plain`, each op is a scalar loop of its own, on one thread";
  let parameters = (ins DefaultValuedParameter<"bool", "false">:$plain);
  let assemblyFormat = "(`<` struct($plain)^ `>`)?";
}

def Anchor : NativeOpTrait<"Anchor"> {
  let cppNamespace = "::plait::kernels";
}

def MatmulOp : Op<CPU_Dialect, "matmul",
                  [Pure, Anchor, AllElementTypesMatch<["lhs", "packed"]>]> {
  let summary = "A product of a strided view and a packed matrix: a dot or a convolution";
  let description = [{
    ```
    result[batch..., row..., n] = sum over tap..., k of
        lhs[batch.batch_strides + row.row_strides + tap.tap_strides + k] *
        packed[batch..., n / P, tap * depth + k, n % P]
    ```
    `lhs` is indexed as a flat array. A tap is a position in a convolution's window; a dot has
    none. A row of a panel, `P` elements, fills a cache line on every processor. An i32 of either
    operand holds two i16, or two bf16 if the result is f32, and the product of two is the sum of
    their halves' products.
  }];
  let arguments = (ins RankedTensorOf<[F32, F64, I32]>:$lhs, AnyRankedTensor:$packed,
                       SizesAttr:$batch_strides, SizesAttr:$row_strides,
                       SizesAttr:$tap_counts, SizesAttr:$tap_strides, SizeAttr:$depth);
  let results = (outs RankedTensorOf<[F32, F64, I32]>:$result);
  let assemblyFormat = [{
    $lhs `,` $packed `batch` $batch_strides `rows` $row_strides
    `taps` $tap_counts `by` $tap_strides `depth` $depth
    attr-dict `:` functional-type(operands, results)
  }];
  let hasVerifier = 1;
}
