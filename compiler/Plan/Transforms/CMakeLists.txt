plait_tablegen(Passes.td Plan Passes)
target_sources(PlaitCompiler PRIVATE
  Aliases.cpp Homes.cpp PruneCalls.cpp RunBackends.cpp Weights.cpp
  Partition/CloseClusters.cpp Partition/Legality.cpp Partition/LegalizeClusters.cpp
  Partition/OutlineClusters.cpp Partition/Partition.cpp Partition/Placement.cpp
  Buffers/Arena.cpp Buffers/AssignBuffers.cpp Buffers/FitMemory.cpp Buffers/InsertCopies.cpp
  Buffers/InsertTransfers.cpp Buffers/LocalizeLoops.cpp Buffers/Peaks.cpp Buffers/Recompute.cpp
  Buffers/Reorder.cpp Buffers/Switches.cpp)
