plait_tablegen(Host.td Host Dialect Attrs Passes)
target_sources(PlaitCompiler PRIVATE Generate.cpp Host.cpp)
