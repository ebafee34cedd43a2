plait_tablegen(Passes.td Distribute Passes)
target_sources(PlaitCompiler PRIVATE
  Communicator.cpp ExpandCollectives.cpp NumberRanks.cpp PropagateShards.cpp ScheduleTransfers.cpp
  ShardSignature.cpp Transfers.cpp)
