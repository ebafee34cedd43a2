plait_tablegen(Passes.td Executor Passes)
target_sources(PlaitCompiler PRIVATE
  AddDispatch.cpp BindArguments.cpp CarryIR.cpp Compile.cpp Export.cpp FindState.cpp FindWeights.cpp
  FromPlan.cpp FuseCompileExecute.cpp InlineLoops.cpp LayOutData.cpp LowerStandardDialects.cpp
  LuaSyntax.cpp PlantFault.cpp SelectProcessor.cpp SplitFunctions.cpp ToLLVM.cpp ToLua.cpp)
