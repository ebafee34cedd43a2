# Each folder adds its sources to these objects, which only plait-opt and the tests use directly.
add_library(PlaitCompiler OBJECT)
target_include_directories(PlaitCompiler PUBLIC . ${PROJECT_SOURCE_DIR}/include)
target_include_directories(PlaitCompiler SYSTEM PUBLIC ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(PlaitCompiler PUBLIC Plait::MLIR PlaitFormat)
target_precompile_headers(PlaitCompiler PRIVATE <Precompiled.h>)
# Compiling spends its time inside MLIR and LLVM, so more optimization only slows the build.
target_compile_options(PlaitCompiler PRIVATE -O1)

add_subdirectory(Support)
add_subdirectory(Sizes)
add_subdirectory(StableHLO)
add_subdirectory(Plan)
add_subdirectory(Kernels)
add_subdirectory(Executor)
add_subdirectory(Backends)
add_subdirectory(Driver)
add_subdirectory(CApi)

add_library(PlaitCompilerLibrary SHARED)
target_link_libraries(PlaitCompilerLibrary PRIVATE PlaitCompiler PUBLIC Plait::Runtime)
plait_public_library(PlaitCompilerLibrary Compiler)
