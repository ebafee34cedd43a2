plait_tablegen(Passes.td Kernel Passes)
target_sources(PlaitCompiler PRIVATE
  Epilogue.cpp FormMultiplyAdds.cpp Fuse.cpp Fusions.cpp NarrowProducts.cpp OverwriteState.cpp
  RepeatCosts.cpp SelectTopK.cpp SplitPrepare.cpp SplitReductions.cpp)
