# Defines the targets Plait::LLVM and Plait::MLIR, and the function plait_tablegen.

find_program(LLVM_CONFIG llvm-config-22 REQUIRED)
execute_process(COMMAND ${LLVM_CONFIG} --prefix
  OUTPUT_VARIABLE LLVM_PREFIX OUTPUT_STRIP_TRAILING_WHITESPACE)
find_program(MLIR_TBLGEN mlir-tblgen HINTS ${LLVM_PREFIX}/bin REQUIRED)

if(PLAIT_STATIC_LLVM)
  # The linker takes from these only what is used, and lld needs no order among them.
  file(GLOB mlir_libraries ${LLVM_PREFIX}/lib/libMLIR*.a)
  file(GLOB llvm_libraries ${LLVM_PREFIX}/lib/libLLVM*.a)
  find_library(ZLIB_ARCHIVE libz.a REQUIRED)
  find_library(ZSTD_ARCHIVE libzstd.a REQUIRED)
  list(APPEND llvm_libraries ${ZLIB_ARCHIVE} ${ZSTD_ARCHIVE} -fuse-ld=lld -Wl,--gc-sections)
else()
  find_library(mlir_libraries MLIR HINTS ${LLVM_PREFIX}/lib REQUIRED)
  find_library(llvm_libraries LLVM HINTS ${LLVM_PREFIX}/lib REQUIRED)
endif()

add_library(Plait::LLVM INTERFACE IMPORTED GLOBAL)
target_include_directories(Plait::LLVM SYSTEM INTERFACE ${LLVM_PREFIX}/include)
target_link_libraries(Plait::LLVM INTERFACE ${llvm_libraries})

add_library(Plait::MLIR INTERFACE IMPORTED GLOBAL)
target_link_libraries(Plait::MLIR INTERFACE ${mlir_libraries} Plait::LLVM)
target_compile_options(Plait::MLIR INTERFACE -fno-exceptions)

# What mlir-tblgen calls each part of a dialect.
set(tablegen_Dialect dialect)
set(tablegen_Attrs attrdef)
set(tablegen_Types typedef)
set(tablegen_Enums enum)
set(tablegen_Ops op)
set(tablegen_AttrInterfaces attr-interface)
set(tablegen_OpInterfaces op-interface)
set(tablegen_Passes pass)

# plait_tablegen(CPU.td CPU Dialect Attrs Ops Passes)
# Generates PART.h.inc and PART.cpp.inc for each part, before PlaitCompiler's sources compile.
# `name` is that of the group of passes and, in lower case, of the dialect.
function(plait_tablegen source name)
  string(TOLOWER ${name} dialect)
  set(outputs)
  foreach(part IN LISTS ARGN)
    set(files ${part}.h.inc ${part}.cpp.inc)
    set(kinds decls defs)
    if(part STREQUAL Passes)
      set(files Passes.h.inc)
      set(kinds decls)
    endif()
    foreach(file kind IN ZIP_LISTS files kinds)
      cmake_path(REPLACE_FILENAME source ${file} OUTPUT_VARIABLE output)
      set(output ${CMAKE_CURRENT_BINARY_DIR}/${output})
      add_custom_command(OUTPUT ${output}
        COMMAND ${MLIR_TBLGEN} -gen-${tablegen_${part}}-${kind} -name=${name} -dialect=${dialect}
                -attrdefs-dialect=${dialect} -typedefs-dialect=${dialect} --write-if-changed
                -I ${LLVM_PREFIX}/include -I ${PROJECT_SOURCE_DIR}/compiler
                ${CMAKE_CURRENT_SOURCE_DIR}/${source} -o ${output} -d ${output}.d
        DEPENDS ${source} DEPFILE ${output}.d VERBATIM)
      list(APPEND outputs ${output})
    endforeach()
  endforeach()
  file(RELATIVE_PATH target ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR}/${source})
  string(MAKE_C_IDENTIFIER ${target} target)
  add_custom_target(${target} DEPENDS ${outputs})
  add_dependencies(PlaitCompiler ${target})
endfunction()
