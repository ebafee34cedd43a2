plait_tablegen(Passes.td Passes.h.inc "-gen-pass-decls -name=Plan")
target_sources(PlaitCompiler PRIVATE
  Aliases.cpp Arena.cpp AssignBuffers.cpp CloseClusters.cpp FitMemory.cpp Homes.cpp
  InsertCopies.cpp InsertTransfers.cpp Legality.cpp LocalizeLoops.cpp OutlineClusters.cpp
  Partition.cpp Peaks.cpp Placement.cpp PruneCalls.cpp Recompute.cpp Reorder.cpp RunBackends.cpp
  Switches.cpp Weights.cpp)
