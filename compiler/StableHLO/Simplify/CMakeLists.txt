plait_tablegen(Passes.td Passes.h.inc "-gen-pass-decls -name=Simplify")
target_sources(PlaitCompiler PRIVATE
  ApplyRanges.cpp CountedLoops.cpp Simplify.cpp SimplifyArgmax.cpp SimplifyContractions.cpp
  SimplifyControlFlow.cpp SimplifyElementwise.cpp SimplifyLayout.cpp SimplifyScatters.cpp
  SimplifySlices.cpp SimplifyStacks.cpp SimplifyUpdates.cpp)
