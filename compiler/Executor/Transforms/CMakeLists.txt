plait_tablegen(Passes.td Passes.h.inc "-gen-pass-decls -name=Executor")
target_sources(PlaitCompiler PRIVATE
  BindArguments.cpp Compile.cpp Export.cpp FindState.cpp FindWeights.cpp FromPlan.cpp
  InlineLoops.cpp LayOutData.cpp LuaSyntax.cpp PlantFault.cpp SelectProcessor.cpp Specialize.cpp
  SplitFunctions.cpp ToLLVM.cpp ToLua.cpp)
