plait_tablegen(Passes.td Passes.h.inc "-gen-pass-decls -name=Plan")
target_sources(PlaitCompiler PRIVATE
  Aliases.cpp Arena.cpp AssignBuffers.cpp CloseClusters.cpp FitMemory.cpp InsertCopies.cpp
  LocalizeLoops.cpp OutlineClusters.cpp Partition.cpp Peaks.cpp PruneCalls.cpp Recompute.cpp
  Reorder.cpp RunBackends.cpp Switches.cpp Weights.cpp)
