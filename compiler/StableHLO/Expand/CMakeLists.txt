plait_tablegen(Passes.td Expand Passes)
target_sources(PlaitCompiler PRIVATE
  ComplexArithmetic.cpp ComplexFunctions.cpp ControlFlowToSCF.cpp ExpandBits.cpp ExpandBodies.cpp
  ExpandChlo.cpp ExpandComplex.cpp ExpandCompounds.cpp ExpandCustomCalls.cpp ExpandFft.cpp
  ExpandLinearAlgebra.cpp ExpandPowers.cpp ExpandQuantized.cpp ExpandRandom.cpp
  ExpandSmallMatrices.cpp ExpandWindows.cpp Expansion.cpp FourierTables.cpp KernelForms.cpp
  Loops.cpp OrderEffects.cpp RaggedDot.cpp RealMath.cpp SpecialFunctions.cpp TransposeInvariants.cpp
  WidenFloats.cpp)
