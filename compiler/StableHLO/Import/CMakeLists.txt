set(header ${CMAKE_CURRENT_BINARY_DIR}/JaxExport_generated.h)
add_custom_command(OUTPUT ${header}
  COMMAND ${FLATC} --cpp --scoped-enums -o ${CMAKE_CURRENT_BINARY_DIR}
          ${CMAKE_CURRENT_SOURCE_DIR}/JaxExport.fbs
  DEPENDS JaxExport.fbs VERBATIM)
add_custom_target(PlaitJaxExportSchema DEPENDS ${header})
add_dependencies(PlaitCompiler PlaitJaxExportSchema)

target_sources(PlaitCompiler PRIVATE
  BytecodeCheck.cpp BytecodeEntries.cpp BytecodeFields.cpp BytecodeOps.cpp ForeignDialects.cpp
  Import.cpp JaxExport.cpp MlirTensorRT.cpp ModuleCheck.cpp Normalize.cpp OtherFormats.cpp
  Shardy.cpp ShardyBytecode.cpp ShardySyntax.cpp Text.cpp TextCheck.cpp Vhlo.cpp VhloEncoding.cpp
  VhloOps.cpp)
