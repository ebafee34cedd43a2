# Assembles the package in build/python/plait.

execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

set(packages ${PROJECT_BINARY_DIR}/python)

function(plait_python_module name library)
  nanobind_add_module(${name} STABLE_ABI NB_SUPPRESS_WARNINGS NB_DOMAIN plait ${ARGN})
  target_link_libraries(${name} PRIVATE ${library} Python::NumPy)
  set_target_properties(${name} PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY ${packages}/plait INSTALL_RPATH $ORIGIN/lib)
  install(TARGETS ${name} DESTINATION . COMPONENT Python EXCLUDE_FROM_ALL)
endfunction()

# Two modules, so that loading and running need no compiler library.
plait_python_module(_runtime Plait::Runtime
  native/Arrays.cpp native/Handlers.cpp native/Interrupt.cpp native/Ranks.cpp
  native/RuntimeModule.cpp native/Sessions.cpp)
if(PLAIT_COMPILER)
  plait_python_module(_compiler Plait::Compiler native/CompilerModule.cpp)
endif()

# Links rather than copies, so that an edit takes effect without a build.
file(MAKE_DIRECTORY ${packages}/plait ${packages}/jax_plugins)
file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}
  plait/*.py plait/*.pyi plait/py.typed jax_plugins/*.py)
foreach(source IN LISTS sources)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${source} ${packages}/${source} SYMBOLIC)
endforeach()
