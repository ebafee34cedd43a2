plait_tablegen(SizesOps.td Plait Dialect Attrs Enums Ops)
target_sources(PlaitCompiler PRIVATE
  Maximum.cpp Profiles.cpp Ranges.cpp Size.cpp SizeArithmetic.cpp SizeSyntax.cpp SizesDialect.cpp
  Substitute.cpp)
