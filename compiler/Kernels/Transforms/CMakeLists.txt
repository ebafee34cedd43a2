plait_tablegen(Passes.td Kernel Passes)
target_sources(PlaitCompiler PRIVATE
  FormMultiplyAdds.cpp Fuse.cpp OverwriteState.cpp SelectTopK.cpp SliceProducts.cpp SplitPrepare.cpp
  SplitReductions.cpp)
