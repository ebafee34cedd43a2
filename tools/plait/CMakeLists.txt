find_package(CLI11 REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(Zip REQUIRED IMPORTED_TARGET libzip)

add_executable(plait
  Array.cpp
  ArrayText.cpp
  Bench.cpp
  CommandLine.cpp
  Compile.cpp
  Convert.cpp
  Explain.cpp
  Files.cpp
  Inputs.cpp
  Inspect.cpp
  Invent.cpp
  Job.cpp
  NumPyFiles.cpp
  Program.cpp
  Run.cpp
  Runner.cpp
  Safetensors.cpp
  StoredArray.cpp
  Terminal.cpp
  Verify.cpp
  main.cpp)

file(READ Explain.html page)
file(CONFIGURE OUTPUT ExplainPage.inc CONTENT "R\"page(@page@)page\"" @ONLY)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS Explain.html)
target_include_directories(plait PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

# The command sees the compiler only through its C API, and uses LLVM only for its Support library.
target_link_libraries(plait PRIVATE
  Plait::Compiler Plait::LLVM CLI11::CLI11 PkgConfig::Zip)
# Its time goes to those libraries, so more optimization only slows the build.
target_compile_options(plait PRIVATE -O1)
set_source_files_properties(CommandLine.cpp PROPERTIES COMPILE_OPTIONS -O0)
install(TARGETS plait)
