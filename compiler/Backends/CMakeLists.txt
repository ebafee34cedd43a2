add_subdirectory(Host)
add_subdirectory(CPU)
add_subdirectory(CUDA)
add_subdirectory(TensorRT)
