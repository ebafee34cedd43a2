plait_tablegen(Chlo.td CHLO Dialect Attrs Ops)
target_sources(PlaitCompiler PRIVATE Chlo.cpp Verify.cpp)
