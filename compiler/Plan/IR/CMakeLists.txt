plait_tablegen(Enums.td Enums.h.inc -gen-enum-decls Enums.cpp.inc -gen-enum-defs)
plait_tablegen(Interfaces.td
  AttrInterfaces.h.inc -gen-attr-interface-decls AttrInterfaces.cpp.inc -gen-attr-interface-defs
  OpInterfaces.h.inc -gen-op-interface-decls OpInterfaces.cpp.inc -gen-op-interface-defs)
plait_tablegen(Plan.td
  Dialect.h.inc "-gen-dialect-decls -dialect=plan" Dialect.cpp.inc "-gen-dialect-defs -dialect=plan"
  Attrs.h.inc "-gen-attrdef-decls -attrdefs-dialect=plan"
  Attrs.cpp.inc "-gen-attrdef-defs -attrdefs-dialect=plan"
  Ops.h.inc -gen-op-decls Ops.cpp.inc -gen-op-defs)
target_sources(PlaitCompiler PRIVATE Plan.cpp)
