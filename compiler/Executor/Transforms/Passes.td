include "mlir/Pass/PassBase.td"

def SelectProcessorPass : Pass<"executor-select-processor", "::mlir::ModuleOp"> {
  let summary = "Records on the module which processor its code is for, and in which mode";
  let description = [{
    The level says which instructions the code may use, and the model guides LLVM's scheduling.

    ```mlir
    module { ... }
    ```
    becomes, for `znver3`,
    ```mlir
    module attributes {executor.level = 3, executor.model = "znver3", executor.extensions = []} { ... }
    ```
  }];
  let options = [ListOption<"cpus", "cpu", "std::string", "Its name; none means this machine">,
                 Option<"flushSubnormals", "flush-subnormals", "bool", "false",
                        "Subnormal numbers are taken as zero">];
}

def BindArgumentsPass : Pass<"executor-bind-arguments", "::mlir::ModuleOp"> {
  let summary = "Turns arguments of the entry into weights, and into state";
  let description = [{
    State moves to the end of the arguments, and its next value to the end of the results, from where
    it overwrites the old one. A weight with the name of state is its first value.

    ```mlir
    func.func @main(%w {plait.name = "w"}, %sum {plait.name = "sum"}, %x) -> (f32, i32)
    ```
    becomes, with a weight `w` and the state `sum`,
    ```mlir
    func.func @main(%x, %sum {executor.state = "sum"}) -> (i32, f32 {plan.overwrites = 1}) {
      %w = stablehlo.constant ...
    ```
  }];
  let options = [
    ListOption<"weights", "weights", "std::string", "Safetensors files, their indices or folders">,
    ListOption<"state", "state", "std::string", "Each is NAME, NAME=FIRST_RESULT or NAME=none">];
  let dependentDialects = ["::plait::stablehlo::StablehloDialect"];
}

def PlantFaultPass : Pass<"executor-plant-fault", "::mlir::ModuleOp"> {
  let summary = "Makes a program wrong on purpose, to test the tools that look for faults";
  let description = [{
    Flips one bit in the first element of a kernel's first result, or of each constant.

    ```mlir
    llvm.func @map0(...) { ... llvm.return }
    ```
    becomes
    ```mlir
    llvm.func @map0(...) { ... scf.if %has_elements { llvm.load, arith.xori, llvm.store } llvm.return }
    ```
  }];
  let options = [Option<"target", "target", "std::string", "",
                        "A kernel such as map3, a kind of kernel such as map, or weights">];
  let dependentDialects = ["::plait::executor::ExecutorDialect"];
}

def LayOutDataPass : Pass<"executor-lay-out-data", "::mlir::ModuleOp"> {
  let summary = "Gives each constant its place in the data segment";
  let description = [{
    They lie in the order of their first use, so that a kernel that prefetches past its weights
    reaches the next one's. One with the same bytes as a constant that the module has inherited takes
    that one's place.

    ```mlir
    %0 = plan.constant dense<[1, 2]> : tensor<2xi8>
    ```
    becomes
    ```mlir
    module attributes {executor.data = [dense<[1, 2]> : tensor<2xi8>]} {
      %0 = plan.constant {executor.offset = 0} dense<[1, 2]> : tensor<2xi8>
    ```
  }];
}

def CarryIRPass : Pass<"executor-carry-ir", "::mlir::ModuleOp"> {
  let summary = "Keeps the planned module as text, to generate its kernels again for fixed sizes";
  let description = [{
    Buffers and constants have their places by now, so that code uses the same scratch and the same
    weights. The text holds none of the data. A module without symbols is left alone.

    ```mlir
    func.func @main(%x: tensor<?xf32, #plait.sizes<[n]>>)
    ```
    becomes
    ```mlir
    func.func @main(%x: tensor<?xf32, #plait.sizes<[n]>>) attributes {executor.carried_ir = "module ..."}
    ```
  }];
}

def FromPlanPass : Pass<"executor-from-plan", "::mlir::ModuleOp"> {
  let summary = "Writes the host program, with buffers in place of tensors";
  let description = [{
    The backends' modules are dissolved, and the constants become a data segment.

    ```mlir
    %0 = plan.call @map0(%x) {plan.places = [#plan.place<result, 0>]}
    ```
    becomes
    ```mlir
    %x = executor.argument 0
    %0 = executor.argument 1
    executor.call @map0(%x, %0) scratch %s
    ```
  }];
  let dependentDialects = ["::plait::executor::ExecutorDialect"];
}

def InlineLoopsPass : Pass<"executor-inline-loops", "::mlir::ModuleOp"> {
  let summary = "Makes a loop and its brief kernels one native function";
  let description = [{
    LLVM then keeps the stack buffers that no launch sees in registers. A loop that is left with no
    launch is one entry of a profile.

    ```mlir
    scf.while { executor.poll  executor.call @cpu.cluster0(%x, %y) }
    ```
    becomes
    ```mlir
    scf.while {
      executor.poll {work = 12}
      executor.call @map0(%x, %t) {inlined}
      executor.call @map1(%t, %y) {inlined}
    }
    ```
  }];
  let dependentDialects = ["::plait::executor::ExecutorDialect"];
}

def SplitFunctionsPass : Pass<"executor-split-functions", "::mlir::ModuleOp"> {
  let summary = "Cuts a long function, or a very long body of a loop, into parts";
  let description = [{
    LLVM's time grows with the square of a function's length, and only separate functions compile
    side by side.

    ```mlir
    executor.func @main { executor.call @map0  executor.call @map1  ...  executor.call @map999 }
    ```
    becomes
    ```mlir
    executor.func @main.part0 { executor.call @map0  executor.call @map1  ... }
    executor.func @main { executor.call @main.part0  ...  executor.call @map999 }
    ```
  }];
  let options = [
    Option<"partLength", "part-length", "int64_t", "100",
           "The ops in a part, apart from those that compute sizes and addresses">,
  ];
  let dependentDialects = ["::plait::executor::ExecutorDialect"];
}

def AddDispatchPass : Pass<"executor-add-dispatch", "::mlir::ModuleOp"> {
  let summary = "Has an entry that carries its IR ask for specialized code first";
  let description = [{
    ```mlir
    executor.export "main" = "entry.main" {executor.carried_ir = "..."}
    ```
    becomes
    ```mlir
    executor.func @dispatch.main {
      %status, %key = executor.compile "..." {producer = "cpu"}
      executor.assert_compiled %status
      %y = executor.set_bounds %x, [32, 64]
      executor.execute %key or @entry.main(%y, %result) scratch %s
    }
    executor.export "main" = "dispatch.main"
    ```
  }];
  let options = [Option<"metadata", "metadata", "std::string", "", "For the compiler at run time">];
  let dependentDialects = ["::plait::executor::ExecutorDialect"];
}

def FuseCompileExecutePass : Pass<"executor-fuse-compile-execute", "::mlir::ModuleOp"> {
  let summary = "Makes one op of each `execute` and all that leads to it";
  let description = [{
    ```mlir
    %status, %key = executor.compile "..."
    executor.assert_compiled %status
    %y = executor.set_bounds %x, [32, 64]
    executor.execute %key or @general(%result, %y) scratch %s
    ```
    becomes
    ```mlir
    executor.compile_and_execute "..." or @general(%result, %x) scratch %s
        {bounded = array<i64: 1>, bounds = [array<i64: 32, 64>], metadata = "", producer = "default"}
    ```
  }];
}

def ToLuaPass : Pass<"executor-to-lua", "::mlir::ModuleOp"> {
  let summary = "Writes the host program as Lua 5.4, one script for each entry";
  let description = [{
    The kernels stay native. Addresses and sizes become Lua's integers.

    ```mlir
    executor.func @entry.main { ... executor.call @map0(%x, %y) scratch %s }
    ```
    becomes an `executor.script` with the text
    ```lua
    function run(buffer, size, scratch, device_scratch, device_data)
      kernel.map0(scratch, buffer[0], buffer[1]) -- model.py:12
    end
    ```
  }];
  let dependentDialects = ["::plait::executor::ExecutorDialect"];
}

def ToLLVMPass : Pass<"executor-to-llvm", "::mlir::ModuleOp"> {
  let summary = "Lowers the host program and the kernels to the LLVM dialect";
  let description = [{
    Each `executor.func` takes the calling convention of the kernels, and returns the status of the
    first call that fails. A kernel that is `inlined` is copied into its caller.

    ```mlir
    executor.func @main { ... executor.call @map0(%x, %y) scratch %s }
    ```
    becomes
    ```mlir
    llvm.func @main(%context, %buffers, %sizes, %scratch) -> i32 {
      ...   // stores %x and %y in %pointers
      %status = llvm.call @map0(%context, %pointers, %sizes, %s)
      llvm.cond_br %is_zero, ^next, ^return_status
    ```
  }];
  let dependentDialects = ["::plait::executor::ExecutorDialect"];
}

def CompilePass : Pass<"executor-compile", "::mlir::ModuleOp"> {
  let summary = "Replaces the LLVM functions by an `executor.image` of machine code";
  let description = [{
    Parts of the module are compiled side by side, and then linked. A function that is only declared
    becomes a slot, which the loader fills in.

    ```mlir
    llvm.func @sinf(f32) -> f32
    llvm.func @map0(...) { ... llvm.call @sinf(%x) ... }
    ```
    becomes
    ```mlir
    executor.image {code = array<i8: ...>, functions = {map0 = array<i64: 16, 90>},
                    imports = ["sinf"], slots = array<i64: 8>}
    ```
  }];
  let options = [Option<"effort", "effort", "int", "2", "How hard LLVM optimizes, from 0 to 2">];
  let dependentDialects = ["::plait::executor::ExecutorDialect"];
}
