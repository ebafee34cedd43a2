#ifndef PLAIT_PLAN_INTERFACES
#define PLAIT_PLAN_INTERFACES

include "mlir/IR/OpBase.td"

def BackendAttrInterface : AttrInterface<"Backend"> {
  let cppNamespace = "::plait::plan";
  let description = [{
    Everything that the pipeline asks of a backend. The attribute's parameters are the
    backend's options, and its dialect's name is the backend's name.
  }];
  let methods = [
    InterfaceMethod<"Whether it takes programs of this kind.",
      "bool", "accepts", (ins "::plait::plan::InputKind":$kind)>,
    InterfaceMethod<"Where its clusters take and leave their tensors.",
      "::plait::plan::Space", "getSpace", (ins), "", "return ::plait::plan::Space::Host;">,
    InterfaceMethod<"What it needs of their addresses, if that is more than an arena gives anyway.",
      "int64_t", "getAlignment", (ins), "", "return 1;">,
    InterfaceMethod<"Why it cannot compile `op` as it stands, with all that is nested in it. Empty if it can.",
      "::llvm::StringRef", "findObstacle",
      (ins "::mlir::Operation *":$op, "const ::plait::Ranges &":$ranges)>,
    InterfaceMethod<"Patterns that may turn an op with an obstacle into ops without one.",
      "void", "addRewrites", (ins "::mlir::RewritePatternSet &":$patterns), "", ";">,
    InterfaceMethod<"The nanoseconds of an op's work. The cheapest backend gets it; the first on a tie.",
      "double", "getCost", (ins "::mlir::Operation *":$op, "const ::plait::Ranges &":$ranges)>,
    InterfaceMethod<"What a device adds to that, as for a launch. Connected ops must repay it together.",
      "double", "getOverhead", (ins "::mlir::Operation *":$op, "const ::plait::Ranges &":$ranges),
      "", "return 0;">,
    InterfaceMethod<"What each of its clusters costs beyond its ops.",
      "double", "getClusterOverhead", (ins), "", "return 0;">,
    InterfaceMethod<"Whether each cluster should repeat `op` rather than be handed its result.",
      "bool", "isRecomputable", (ins "::mlir::Operation *":$op)>,
    InterfaceMethod<"Replaces a cluster by one that captures nothing.",
      "void", "close", (ins "::plait::plan::ClusterOp &":$cluster),
      "", "::plait::plan::closeWithArguments(cluster);">,
    InterfaceMethod<"Moves a closed cluster's body to a new symbol in the backend's module.",
      "::mlir::SymbolOpInterface", "outline",
      (ins "::plait::plan::ClosedClusterOp &":$cluster, "::mlir::SymbolTable &":$module),
      "", "return ::plait::plan::outlineAsFunction(cluster, module);">,
    InterfaceMethod<"Adds the passes that run on the backend's module in `phase`.",
      "void", "addPasses", (ins "::plait::plan::Phase":$phase, "::mlir::OpPassManager &":$passes)>,
  ];
}

def BufferOpInterface : OpInterface<"BufferOpInterface"> {
  let cppNamespace = "::plait::plan";
  let description = [{
    How an op uses memory. One without this interface reads its operands and writes its
    results to new buffers.
  }];
  let methods = [
    InterfaceMethod<"", "::plait::plan::BufferEffects", "getBufferEffects",
      (ins "::mlir::SymbolTableCollection &":$symbols)>,
  ];
}

#endif
