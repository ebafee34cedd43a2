target_sources(PlaitCompiler PRIVATE Dataflow.cpp)
