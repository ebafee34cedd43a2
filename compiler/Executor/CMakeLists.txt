target_sources(PlaitCompiler PRIVATE
  Contents.cpp FileWriter.cpp Meshes.cpp Signature.cpp Tables.cpp
  Native/CodeGeneration.cpp Native/Linker.cpp Native/Masks.cpp Native/Processor.cpp Native/Run.cpp)
set_source_files_properties(Contents.cpp TARGET_DIRECTORY PlaitCompiler
  PROPERTIES COMPILE_DEFINITIONS PLAIT_VERSION="${PROJECT_VERSION}")
add_subdirectory(IR)
add_subdirectory(Transforms)
