plait_tablegen(Executor.td Executor Dialect Types Ops)
target_sources(PlaitCompiler PRIVATE Executor.cpp)
