file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/IR)
plait_tablegen(IR/Layers.td TensorRT Dialect Attrs Ops)
plait_tablegen(IR/Dialect.td TensorRT Enums)
plait_tablegen(Passes.td TensorRT Passes)
target_sources(PlaitCompiler PRIVATE
  ClaimControlFlow.cpp Convert.cpp Export.cpp InferSizes.cpp NamePlugins.cpp TensorRT.cpp
  IR/LayerRules.cpp IR/Layers.cpp IR/ProfilePoints.cpp
  Convert/Casts.cpp Convert/ControlFlow.cpp Convert/Converter.cpp Convert/Elementwise.cpp
  Convert/Indexing.cpp Convert/Layer.cpp Convert/Movement.cpp Convert/NaNs.cpp Convert/Obstacles.cpp
  Convert/Products.cpp Convert/Raise.cpp Convert/Reductions.cpp Convert/Rows.cpp
  Export/GraphBuilder.cpp Export/LayerNames.cpp Export/NetworkWriter.cpp Export/Nodes.cpp
  Export/OnnxGraph.cpp)
