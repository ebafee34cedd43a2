plait_tablegen(Passes.td Expand Passes)
target_sources(PlaitCompiler PRIVATE
  ComplexArithmetic.cpp ComplexFunctions.cpp ControlFlowToSCF.cpp ExpandBits.cpp ExpandBodies.cpp
  ExpandChlo.cpp ExpandComplex.cpp ExpandCompounds.cpp ExpandCustomCalls.cpp ExpandFft.cpp
  ExpandLinearAlgebra.cpp ExpandQuantized.cpp ExpandRandom.cpp ExpandWindows.cpp FourierTables.cpp
  Loops.cpp OrderEffects.cpp RaggedDot.cpp SpecialFunctions.cpp ToKernelForms.cpp WidenFloats.cpp)
