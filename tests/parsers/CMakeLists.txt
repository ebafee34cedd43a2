# A program for libFuzzer for each parser. A usual build only compiles them, so that they keep up.

function(plait_fuzzer name source)
  cmake_parse_arguments(PARSE_ARGV 2 ARG "" "" "SOURCES;LIBRARIES")
  if(PLAIT_SANITIZE MATCHES fuzzer)
    add_executable(fuzz-${name} ${source} ${ARG_SOURCES})
    target_link_options(fuzz-${name} PRIVATE -fsanitize=fuzzer)
  else()
    add_library(fuzz-${name} OBJECT ${source})
  endif()
  target_compile_options(fuzz-${name} PRIVATE -O1)
  target_include_directories(fuzz-${name} PRIVATE ${PROJECT_SOURCE_DIR}/tools)
  target_link_libraries(fuzz-${name} PRIVATE Plait::Runtime ${ARG_LIBRARIES})
endfunction()

find_package(PkgConfig REQUIRED)
pkg_check_modules(Zip REQUIRED IMPORTED_TARGET libzip)
set(readers Array.cpp ArrayText.cpp NumPyFiles.cpp Safetensors.cpp StoredArray.cpp)
list(TRANSFORM readers PREPEND ${PROJECT_SOURCE_DIR}/tools/plait/)

plait_fuzzer(arrays Arrays.cpp SOURCES ${readers} LIBRARIES Plait::LLVM PkgConfig::Zip)
plait_fuzzer(executable Executable.cpp LIBRARIES PlaitFormat)
plait_fuzzer(options Options.cpp LIBRARIES PlaitCompiler)
plait_fuzzer(program Program.cpp LIBRARIES PlaitCompiler)
