target_sources(PlaitCompiler PRIVATE Epilogue.cpp Fusions.cpp RepeatCosts.cpp)
