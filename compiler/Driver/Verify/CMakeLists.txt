target_sources(PlaitCompiler PRIVATE
  Array.cpp Build.cpp Comparison.cpp CopyKernels.cpp Judge.cpp NaNFinder.cpp Shrink.cpp
  SizeValues.cpp Verifier.cpp)
# Verifying runs programs as users do: through the runtime's C API.
target_link_libraries(PlaitCompiler PUBLIC Plait::Runtime)
