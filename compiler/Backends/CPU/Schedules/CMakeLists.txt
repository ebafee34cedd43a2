target_sources(PlaitCompiler PRIVATE
  Attention.cpp AttentionKernel.cpp ComputedPanels.cpp Generate.cpp LoopKernel.cpp LoopModel.cpp
  LoopSchedule.cpp MatmulKernel.cpp Product.cpp ProductWriter.cpp RadixSort.cpp ScanKernel.cpp
  SortKernel.cpp SortingNetwork.cpp Tasks.cpp Tiles.cpp)
