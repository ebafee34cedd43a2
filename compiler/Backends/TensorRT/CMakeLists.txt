file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/IR)
plait_tablegen(IR/Layers.td
  IR/Dialect.h.inc "-gen-dialect-decls -dialect=tensorrt"
  IR/Dialect.cpp.inc "-gen-dialect-defs -dialect=tensorrt"
  IR/Attrs.h.inc "-gen-attrdef-decls -attrdefs-dialect=tensorrt"
  IR/Attrs.cpp.inc "-gen-attrdef-defs -attrdefs-dialect=tensorrt"
  IR/Ops.h.inc -gen-op-decls IR/Ops.cpp.inc -gen-op-defs)
plait_tablegen(IR/Dialect.td IR/Enums.h.inc -gen-enum-decls IR/Enums.cpp.inc -gen-enum-defs)
plait_tablegen(Passes.td Passes.h.inc "-gen-pass-decls -name=TensorRT")
target_sources(PlaitCompiler PRIVATE
  ClaimControlFlow.cpp Convert.cpp Export.cpp InferSizes.cpp NamePlugins.cpp TensorRT.cpp
  IR/LayerRules.cpp IR/Layers.cpp IR/ProfilePoints.cpp
  Convert/Casts.cpp Convert/ControlFlow.cpp Convert/Converter.cpp Convert/Elementwise.cpp
  Convert/Indexing.cpp Convert/Layer.cpp Convert/Movement.cpp Convert/NaNs.cpp Convert/Obstacles.cpp
  Convert/Products.cpp Convert/Raise.cpp Convert/Reductions.cpp Convert/Rows.cpp
  Export/GraphBuilder.cpp Export/LayerNames.cpp Export/NetworkWriter.cpp Export/Nodes.cpp
  Export/OnnxGraph.cpp)
