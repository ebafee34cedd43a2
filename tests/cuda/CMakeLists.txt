# Stands in for NVIDIA's driver, cuBLASLt and cuDNN. See StandIn.h.
find_library(BOOST_CONTEXT boost_context REQUIRED)
add_library(plait_cuda_stand_in SHARED
  Blocks.cpp Cublas.cpp Cudnn.cpp Driver.cpp Kernels.cpp Memory.cpp Streams.cpp)
target_link_libraries(plait_cuda_stand_in PRIVATE Plait::LLVM PlaitFormat ${BOOST_CONTEXT})
target_compile_options(plait_cuda_stand_in PRIVATE -O2)
