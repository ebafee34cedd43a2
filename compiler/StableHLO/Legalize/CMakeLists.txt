plait_tablegen(Passes.td Legalize Passes)
target_sources(PlaitCompiler PRIVATE
  ConvertArithmetic.cpp ConvertMixedOps.cpp Einsum.cpp FlattenTuples.cpp Inline.cpp Inliner.cpp
  ReplaceCustomCalls.cpp UpgradeLegacyOps.cpp VerifyInput.cpp)
