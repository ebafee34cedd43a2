plait_tablegen(CUDA.td CUDA Dialect Attrs Passes)
target_sources(PlaitCompiler PRIVATE
  Atomics.cpp CUDA.cpp Compile.cpp ExpandLibraries.cpp Generate.cpp Launcher.cpp Libraries.cpp
  LoopKernel.cpp MathLibrary.cpp ReserveScratch.cpp ScanKernel.cpp ScatterKernel.cpp SortKernel.cpp
  Threads.cpp TransposeKernel.cpp)

# What the CPU asks of the C library, a GPU gets from LLVM's libclc.
find_file(LIBCLC clc/nvptx64--.bc PATH_SUFFIXES lib REQUIRED)
set(bitcode ${CMAKE_CURRENT_BINARY_DIR}/MathLibrary.bc)
execute_process(COMMAND_ERROR_IS_FATAL ANY COMMAND
  ${LLVM_PREFIX}/bin/llvm-extract --recursive --rglob=.* ${LIBCLC} -o ${bitcode}
  "--rfunc=^_Z[0-9](atan2|cbrt|cos|exp2|fmod|log2|pow|sin|tan)d+$")
file(READ ${bitcode} bytes HEX)
string(REGEX REPLACE ".." "0x\\0," bytes ${bytes})
file(CONFIGURE OUTPUT MathLibrary.inc CONTENT ${bytes})
