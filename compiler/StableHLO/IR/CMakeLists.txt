plait_tablegen(Attributes.td
  Dialect.h.inc "-gen-dialect-decls -dialect=stablehlo"
  Dialect.cpp.inc "-gen-dialect-defs -dialect=stablehlo"
  Enums.h.inc -gen-enum-decls Enums.cpp.inc -gen-enum-defs
  Types.h.inc -gen-typedef-decls Types.cpp.inc -gen-typedef-defs
  Attributes.h.inc -gen-attrdef-decls Attributes.cpp.inc -gen-attrdef-defs)
plait_tablegen(Ops.td Ops.h.inc -gen-op-decls Ops.cpp.inc -gen-op-defs)
target_sources(PlaitCompiler PRIVATE
  Attributes.cpp ConvolutionSyntax.cpp Dialect.cpp Ops.cpp Processes.cpp RegionSyntax.cpp
  SourceLines.cpp Syntax.cpp TensorTypes.cpp Verify.cpp VerifyControl.cpp VerifyCustomCalls.cpp
  VerifyElementwise.cpp VerifyIndexing.cpp VerifyLinearAlgebra.cpp VerifyMovement.cpp
  VerifyOwnOps.cpp VerifyProcesses.cpp VerifyReductions.cpp VerifyTypes.cpp)
