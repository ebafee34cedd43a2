target_sources(PlaitCompiler PRIVATE
  ChooseLayouts.cpp ExpandMatmuls.cpp HoistPacking.cpp JoinPacking.cpp JoinProducts.cpp
  JoinReductions.cpp JoinScores.cpp Joiner.cpp NarrowWeights.cpp PackContractions.cpp RunPrepare.cpp
  SinkTransposes.cpp SplitBands.cpp SplitComponents.cpp SplitDepth.cpp SplitScatters.cpp
  Winograd.cpp)
