target_sources(PlaitCompiler PRIVATE
  Arithmetic.cpp Conversions.cpp Elements.cpp Generate.cpp LibraryCall.cpp LoopNest.cpp Memory.cpp
  Movement.cpp NativeFunction.cpp Number.cpp Reduction.cpp Scan.cpp SmallFloats.cpp VectorMath.cpp)
