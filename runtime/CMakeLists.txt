add_subdirectory(format)

find_package(Threads REQUIRED)

add_library(PlaitRuntime
  Binding.cpp
  CApi.cpp
  CodeImage.cpp
  Cores.cpp
  Description.cpp
  EntryChecks.cpp
  Executable.cpp
  FileReader.cpp
  Files.cpp
  HeaderQueries.cpp
  Memory.cpp
  Processor.cpp
  Ranks.cpp
  Safetensors.cpp
  RunContext.cpp
  Session.cpp
  Shards.cpp
  Sizes.cpp
  Specializations.cpp
  State.cpp
  Tensors.cpp
  ThreadPool.cpp
  Weights.cpp
  modules/Check.cpp
  modules/Handlers.cpp
  modules/Modules.cpp
  modules/SharedLibrary.cpp
  modules/cuda/Cublas.cpp
  modules/cuda/Cudnn.cpp
  modules/cuda/DeviceSession.cpp
  modules/cuda/DeviceState.cpp
  modules/cuda/DeviceTensors.cpp
  modules/cuda/Driver.cpp
  modules/cuda/Launch.cpp
  modules/cuda/Program.cpp
  modules/cuda/Queue.cpp
  modules/cuda/Replays.cpp
  modules/lapack/Batch.cpp
  modules/lapack/ErrorHandler.cpp
  modules/lapack/Fortran.cpp
  modules/lapack/Library.cpp
  modules/lapack/Routines.cpp
  modules/lua/Script.cpp
  modules/mpi/Functions.cpp
  modules/mpi/Library.cpp
  modules/mpi/Team.cpp
  modules/mpi/Transfers.cpp
  modules/tensorrt/Engine.cpp
  modules/tensorrt/EngineCache.cpp
  modules/tensorrt/Networks.cpp
  modules/tensorrt/OnnxRuntime.cpp
  modules/tensorrt/Providers.cpp)
plait_public_library(PlaitRuntime Runtime)

target_compile_definitions(PlaitRuntime PRIVATE PLAIT_VERSION="${PROJECT_VERSION}")
target_compile_options(PlaitRuntime PRIVATE -fno-semantic-interposition)
target_link_libraries(PlaitRuntime PRIVATE
  $<BUILD_INTERFACE:PlaitFormat> Threads::Threads ${CMAKE_DL_LIBS})
# The workers run the library's code until the process ends, so it is never unloaded.
target_link_options(PlaitRuntime PRIVATE LINKER:-z,nodelete)

# The runtime finds this library beside itself.
add_subdirectory(modules/tensorrt/nvidia)
set_target_properties(PlaitRuntime PROPERTIES BUILD_RPATH $ORIGIN)

# The verifier of FlatBuffers lets a vector of 8-byte items lie at any multiple of 4, which both
# architectures read correctly.
if(PLAIT_SANITIZE)
  set_source_files_properties(FileReader.cpp PROPERTIES COMPILE_OPTIONS -fno-sanitize=alignment)
endif()
