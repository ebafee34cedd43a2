include "mlir/Pass/PassBase.td"

def PartitionPass : Pass<"plan-partition", "::mlir::ModuleOp"> {
  let summary = "Gives each op a backend, and gathers the ops into clusters";
  let description = [{
    An op goes to the cheapest backend that takes it, as it stands or after rewrites. A device then
    gives up each loop, and each island of connected ops, that does not repay its launches and
    copies. Loops, branches and the scalar reads that steer them stay outside, and their bodies are
    partitioned in the same way. Constants, and what costs nothing to repeat, are cloned into
    each cluster that uses them.

    ```mlir
    %0 = stablehlo.add %x, %x : tensor<4xf32>
    ```
    becomes
    ```mlir
    %0 = plan.cluster #cpu.backend ins(%x) : (tensor<4xf32>) -> tensor<4xf32> {
      %1 = stablehlo.add %x, %x : tensor<4xf32>
      plan.yield %1 : tensor<4xf32>
    }
    ```
  }];
  let options = [Option<"backends", "backends", "std::string", "",
                        "An array of backend attributes, in order of preference">,
                 Option<"prefersDevices", "prefer-devices", "bool", "false",
                        "A device keeps its ops, whatever launches and copies cost">,
                 Option<"deviceArrays", "device-arrays", "bool", "false",
                        "Callers keep arguments and results on the first device">,
                 Option<"input", "input", "::plait::plan::InputKind",
                        "::plait::plan::InputKind::StableHLO", "The program's dialect", [{
                   ::llvm::cl::values(clEnumValN(::plait::plan::InputKind::StableHLO, "stablehlo", ""),
                                      clEnumValN(::plait::plan::InputKind::TensorRT, "tensorrt", ""))
                 }]>];
  let dependentDialects = ["::plait::plan::PlanDialect"];
}

def CloseClustersPass : Pass<"plan-close-clusters", "::mlir::ModuleOp"> {
  let summary = "Has each backend close its clusters";
  let description = [{
    ```mlir
    plan.cluster #b ins(%x) ... { ... %x ... }
    ```
    becomes
    ```mlir
    plan.closed_cluster #b ins(%x) ... { ^bb0(%y: ...): ... %y ... }
    ```
  }];
}

def OutlineClustersPass : Pass<"plan-outline-clusters", "::mlir::ModuleOp"> {
  let summary = "Moves each closed cluster into its backend's module";
  let description = [{
    ```mlir
    %0 = plan.closed_cluster #cpu.backend ins(%x) ... { ... }
    ```
    becomes
    ```mlir
    %0 = plan.call @cpu::@cluster0(%x)
    module @cpu attributes {plan.backend = #cpu.backend} { func.func @cluster0 ... }
    ```
  }];
}

def LegalizeClustersPass : Pass<"plan-legalize-clusters", "::mlir::ModuleOp"> {
  let summary = "Applies the rewrites by which each backend has taken its ops";
  let description = [{
    ```mlir
    module @cuda { ... %0 = stablehlo.dot_general %x, %w ... }
    ```
    becomes
    ```mlir
    module @cuda { ... %0 = stablehlo.plait.library_call "cublas.multiply"(%x, %w) ... }
    ```
  }];
}

def InsertTransfersPass : Pass<"plan-insert-transfers", "::mlir::ModuleOp"> {
  let summary = "Moves each tensor to the memory space in which it is needed";
  let description = [{
    A tensor moves at most once, and before any loop that only reads it. An argument that only the
    device reads, and a result that it computes, stay there: the runtime copies them if the
    caller's lie elsewhere.

    ```mlir
    %0 = plan.call @cuda::@cluster0(%x)
    %1 = plan.call @cpu::@cluster0(%0)
    ```
    becomes, with `plan.on_device` on `%x`,
    ```mlir
    %0 = plan.call @cuda::@cluster0(%x)
    %2 = plan.transfer %0 to host
    %1 = plan.call @cpu::@cluster0(%2)
    ```
  }];
  let dependentDialects = ["::plait::plan::PlanDialect"];
}

def RunBackendsPass : Pass<"plan-run-backends", "::mlir::ModuleOp"> {
  let summary = "Runs each backend's passes for one phase on its module";
  let description = [{
    A module without a `plan.backend` is left alone.

    ```mlir
    module @cpu attributes {plan.backend = #cpu.backend} {
      func.func @cluster0(%x) { %0 = stablehlo.negate %x  %1 = stablehlo.abs %0 ... }
    ```
    becomes, in the phase `fuse`,
    ```mlir
    module @cpu attributes {plan.backend = #cpu.backend} {
      func.func @cluster0(%x) { %1 = plan.call @map0(%x) ... }
    ```
  }];
  let options = [Option<"phase", "phase", "::plait::plan::Phase", "::plait::plan::Phase::Fuse",
    "Which passes to run", [{::llvm::cl::values(
      clEnumValN(::plait::plan::Phase::Prepare, "prepare", "Those that split off `prepare`"),
      clEnumValN(::plait::plan::Phase::Fuse, "fuse", "Those before buffers are planned"),
      clEnumValN(::plait::plan::Phase::Generate, "generate", "Those after"))}]>];
}

def PruneCallsPass : Pass<"plan-prune-calls", "::mlir::ModuleOp"> {
  let summary = "Erases the arguments, the calls and the functions that nothing needs";
  let description = [{
    An argument goes only if every user of its function is a call, of any op, and all of those are
    updated. What was computed only for it, such as a size, goes too. Kernels stay as they are.

    ```mlir
    %n = plan.call @host::@cluster0()
    %0 = plan.call @cpu::@cluster0(%x, %n)   // never reads %n
    ```
    becomes
    ```mlir
    %0 = plan.call @cpu::@cluster0(%x)
    ```
  }];
}

def LocalizeLoopsPass : Pass<"plan-localize-loops", "::mlir::ModuleOp"> {
  let summary = "Lets loops keep their small values in registers";
  let description = [{
    Marks each outermost loop and all that it calls, so that their small buffers go on the stack
    and their tiny kernels are unrolled. Small values enter and leave the loop through copies.

    ```mlir
    %1 = scf.while (%x = %0) : (tensor<2xf32>) ...
    ```
    becomes
    ```mlir
    %2 = plan.copy %0
    %3 = scf.while (%x = %2) : (tensor<2xf32>) ... attributes {plan.in_loop}
    %1 = plan.copy %3
    ```
  }];
  let dependentDialects = ["::plait::plan::PlanDialect"];
}

def FitMemoryPass : Pass<"plan-fit-memory", "::mlir::ModuleOp"> {
  let summary = "Keeps the scratch memory of every allowed call within a limit";
  let description = [{
    A program that fits is left alone. Otherwise other orders are tried, and then the tensors that
    only wait at the peak are computed again later, until a trial of the buffer passes fits. If none
    does, the error names the largest tensors.

    ```mlir
    %0 = plan.call @map0(%x)
    %1 = plan.call @hungry(%0)
    %2 = plan.call @map1(%0, %1)
    ```
    may become
    ```mlir
    %0 = plan.call @map0(%x)
    %1 = plan.call @hungry(%0)
    %3 = plan.call @map0(%x)
    %2 = plan.call @map1(%3, %1)
    ```
  }];
  let options = [Option<"limit", "limit", "int64_t", "0", "In bytes">];
  let dependentDialects = ["::plait::plan::PlanDialect"];
}

def InsertCopiesPass : Pass<"plan-insert-copies", "::mlir::ModuleOp"> {
  let summary = "Makes every update in place safe";
  let description = [{
    Afterwards an op overwrites only a value that nothing reads later, and each value that a
    block hands on can be computed straight into its destination. An update is delayed until
    after the reads of the old value where it can be, and works on a copy where not. A nested
    module's function may overwrite its arguments, and says so for its callers. It may also put a
    loop's next value where the old one was, if it is the only reader and has done with that. A loop
    that reads a large value while it writes the next one swaps two buffers. Each `scf.index_switch`
    becomes a `plan.switch`, so that its branches update in place too.

    ```mlir
    %0 = plan.call @update(%x)   // overwrites its argument
    return %0, %x
    ```
    becomes, in an entry function,
    ```mlir
    %0 = plan.copy %x
    %1 = plan.call @update(%0)
    %2 = plan.copy %x
    return %1, %2
    ```
  }];
  let dependentDialects = ["::plait::plan::PlanDialect"];
}

def AssignBuffersPass : Pass<"plan-assign-buffers", "::mlir::ModuleOp"> {
  let summary = "Gives each tensor a place: an argument, a result, the stack or one arena";
  let description = [{
    Callees are planned first, and their arenas are part of their callers'.

    ```mlir
    %0 = plan.call @f(%x)
    %1 = plan.call @g(%0)
    return %1
    ```
    becomes, with the arena's size as `plan.scratch` on the function,
    ```mlir
    %0 = plan.call @f(%x) {plan.places = [#plan.place<scratch, 0>]}
    %1 = plan.call @g(%0) {plan.places = [#plan.place<result, 0>]}
    return %1
    ```
  }];
  let dependentDialects = ["::plait::plan::PlanDialect"];
}
