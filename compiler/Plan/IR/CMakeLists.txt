plait_tablegen(Enums.td Plan Enums)
plait_tablegen(Interfaces.td Plan AttrInterfaces OpInterfaces)
plait_tablegen(Plan.td Plan Dialect Attrs Ops)
target_sources(PlaitCompiler PRIVATE Plan.cpp)
