target_sources(PlaitCompiler PRIVATE
  Bodies.cpp Builders.cpp Expansion.cpp RealMath.cpp Rewriting.cpp ShapeOperands.cpp Tensor.cpp)
