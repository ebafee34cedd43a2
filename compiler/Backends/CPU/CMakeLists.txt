plait_tablegen(CPU.td
  Dialect.h.inc "-gen-dialect-decls -dialect=cpu" Dialect.cpp.inc "-gen-dialect-defs -dialect=cpu"
  Attrs.h.inc "-gen-attrdef-decls -attrdefs-dialect=cpu"
  Attrs.cpp.inc "-gen-attrdef-defs -attrdefs-dialect=cpu"
  Ops.h.inc -gen-op-decls Ops.cpp.inc -gen-op-defs)
plait_tablegen(Passes.td Passes.h.inc "-gen-pass-decls -name=CPU")
target_sources(PlaitCompiler PRIVATE
  Attention.cpp AttentionKernel.cpp CPU.cpp ChooseLayouts.cpp ComputedPanels.cpp ExpandMatmuls.cpp
  Generate.cpp HoistPacking.cpp JoinProducts.cpp JoinReductions.cpp LoopKernel.cpp
  LoopSchedule.cpp MatmulKernel.cpp NarrowWeights.cpp PackContractions.cpp
  Product.cpp RadixSort.cpp RunPrepare.cpp ScanKernel.cpp SinkTransposes.cpp SortKernel.cpp
  SortingNetwork.cpp SplitComponents.cpp SplitDepth.cpp SplitScatters.cpp Tasks.cpp Tiles.cpp
  Winograd.cpp)
