find_package(GTest REQUIRED)
include(GoogleTest)

add_executable(plait-compiler-tests
  ArenaTest.cpp
  CompilerApiTest.cpp
  DriverTest.cpp
  ImportTest.cpp
  MaximumTest.cpp
  NewBackendTest.cpp
  PartitionTest.cpp
  SizesTest.cpp
)
target_compile_options(plait-compiler-tests PRIVATE -O0)
set_source_files_properties(NewBackendTest.cpp PROPERTIES COMPILE_OPTIONS -fexceptions)
target_link_libraries(plait-compiler-tests PRIVATE PlaitCompiler GTest::gmock_main)
gtest_discover_tests(plait-compiler-tests DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 300)

add_executable(plait-wrapper-tests WrapperTest.cpp)
target_compile_options(plait-wrapper-tests PRIVATE -O0)
target_link_libraries(plait-wrapper-tests PRIVATE Plait::Compiler GTest::gmock_main)
gtest_discover_tests(plait-wrapper-tests DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 300)

add_subdirectory(Adder)
