find_package(GTest REQUIRED)
include(GoogleTest)

add_library(PlaitTestFixtures OBJECT Fixtures.cpp)
target_compile_options(PlaitTestFixtures PUBLIC -O0)
target_link_libraries(PlaitTestFixtures PUBLIC Plait::Runtime PlaitFormat GTest::gtest_main)

# The tests use the C API, except those of Cores.cpp, which read a made-up /sys.
add_executable(plait-runtime-tests
  CoresTest.cpp
  EntryChecksTest.cpp
  ExecutableTest.cpp
  SessionTest.cpp
  ThreadPoolTest.cpp
  ${PROJECT_SOURCE_DIR}/runtime/Cores.cpp)
target_link_libraries(plait-runtime-tests PRIVATE PlaitTestFixtures)
gtest_discover_tests(plait-runtime-tests DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 300)

# The sanitizer for threads allows no other `new` than its own.
if(NOT PLAIT_SANITIZE MATCHES thread)
  add_executable(plait-allocation-tests AllocationTest.cpp)
  target_link_libraries(plait-allocation-tests PRIVATE PlaitTestFixtures)
  gtest_discover_tests(plait-allocation-tests DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 300)
endif()
