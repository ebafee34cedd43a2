plait_tablegen(Passes.td Shapes Passes)
target_sources(PlaitCompiler PRIVATE
  ArgumentSizes.cpp Bindings.cpp Bounds.cpp ChloShapes.cpp CollectiveShapes.cpp CompoundShapes.cpp
  ControlFlowSizes.cpp Counters.cpp FixSizes.cpp InferSizes.cpp IntegerArithmetic.cpp
  KnownValues.cpp LapackCalls.cpp RangeRules.cpp Requirements.cpp RuleContext.cpp Scans.cpp
  Scopes.cpp ShapeRules.cpp SizeAnalysis.cpp SizeSolver.cpp Solution.cpp StaticTwins.cpp TopK.cpp
  ValueRanges.cpp VerifySizes.cpp WindowShapes.cpp Windows.cpp)
