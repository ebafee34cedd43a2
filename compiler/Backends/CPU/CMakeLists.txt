plait_tablegen(CPU.td
  Dialect.h.inc "-gen-dialect-decls -dialect=cpu" Dialect.cpp.inc "-gen-dialect-defs -dialect=cpu"
  Attrs.h.inc "-gen-attrdef-decls -attrdefs-dialect=cpu"
  Attrs.cpp.inc "-gen-attrdef-defs -attrdefs-dialect=cpu"
  Ops.h.inc -gen-op-decls Ops.cpp.inc -gen-op-defs)
plait_tablegen(Passes.td Passes.h.inc "-gen-pass-decls -name=CPU")
target_sources(PlaitCompiler PRIVATE CPU.cpp)
add_subdirectory(Schedules)
add_subdirectory(Transforms)
