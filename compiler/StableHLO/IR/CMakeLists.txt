plait_tablegen(Attributes.td StableHLO Dialect Enums Types Attrs)
plait_tablegen(Ops.td StableHLO Ops)
target_sources(PlaitCompiler PRIVATE
  Attributes.cpp ConvolutionSyntax.cpp Dialect.cpp Ops.cpp Processes.cpp RegionSyntax.cpp
  SourceLines.cpp Syntax.cpp TensorTypes.cpp Verify.cpp VerifyControl.cpp VerifyCustomCalls.cpp
  VerifyElementwise.cpp VerifyIndexing.cpp VerifyLinearAlgebra.cpp VerifyMovement.cpp
  VerifyOwnOps.cpp VerifyProcesses.cpp VerifyReductions.cpp VerifyTypes.cpp)
