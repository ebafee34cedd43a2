target_sources(PlaitCompiler PRIVATE
  Bodies.cpp Builders.cpp ShapeOperands.cpp Tensor.cpp)
