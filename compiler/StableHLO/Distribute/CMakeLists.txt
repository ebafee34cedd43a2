plait_tablegen(Passes.td Passes.h.inc "-gen-pass-decls -name=Distribute")
target_sources(PlaitCompiler PRIVATE
  Communicator.cpp ExpandCollectives.cpp NumberRanks.cpp PropagateShards.cpp ScheduleTransfers.cpp
  ShardSignature.cpp Transfers.cpp)
