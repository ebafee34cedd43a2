plait_tablegen(Adder.td
  Dialect.h.inc -gen-dialect-decls Dialect.cpp.inc -gen-dialect-defs
  Attrs.h.inc -gen-attrdef-decls Attrs.cpp.inc -gen-attrdef-defs)
target_include_directories(plait-compiler-tests SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/..)
target_sources(plait-compiler-tests PRIVATE Adder.cpp)
