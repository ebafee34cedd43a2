target_sources(PlaitCompiler PRIVATE CApi.cpp)
