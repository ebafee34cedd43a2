target_sources(PlaitCompiler PRIVATE
  ChooseLayouts.cpp ExpandMatmuls.cpp HoistPacking.cpp JoinProducts.cpp JoinReductions.cpp
  NarrowWeights.cpp PackContractions.cpp RunPrepare.cpp SinkTransposes.cpp SplitComponents.cpp
  SplitDepth.cpp SplitScatters.cpp Winograd.cpp)
