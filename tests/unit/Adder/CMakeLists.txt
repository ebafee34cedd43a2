plait_tablegen(Adder.td Adder Dialect Attrs)
target_include_directories(plait-compiler-tests SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/..)
target_sources(plait-compiler-tests PRIVATE Adder.cpp)
