plait_tablegen(SizesOps.td
  SizesDialect.h.inc -gen-dialect-decls SizesDialect.cpp.inc -gen-dialect-defs
  SizesAttrs.h.inc -gen-attrdef-decls SizesAttrs.cpp.inc -gen-attrdef-defs
  SizesEnums.h.inc -gen-enum-decls SizesEnums.cpp.inc -gen-enum-defs
  SizesOps.h.inc -gen-op-decls SizesOps.cpp.inc -gen-op-defs)
target_sources(PlaitCompiler PRIVATE
  Maximum.cpp Profiles.cpp Ranges.cpp Size.cpp SizeArithmetic.cpp SizeSyntax.cpp SizesDialect.cpp
  Substitute.cpp)
