target_sources(PlaitCompiler PRIVATE
  Bodies.cpp Builders.cpp Rewriting.cpp ShapeOperands.cpp Tensor.cpp)
