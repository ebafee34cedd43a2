plait_tablegen(Passes.td Simplify Passes)
target_sources(PlaitCompiler PRIVATE
  ApplyRanges.cpp CountedLoops.cpp ExpandPowers.cpp ExpandSmallMatrices.cpp Matchers.cpp
  Simplify.cpp SimplifyArgmax.cpp SimplifyContractions.cpp SimplifyControlFlow.cpp
  SimplifyElementwise.cpp SimplifyLayout.cpp SimplifyScatters.cpp SimplifySlices.cpp
  SimplifyStacks.cpp SimplifyUpdates.cpp TransposeInvariants.cpp)
