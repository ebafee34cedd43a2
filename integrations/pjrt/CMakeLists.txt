set(PLAIT_PJRT_HEADER ${CMAKE_CURRENT_BINARY_DIR}/pjrt_c_api.h
  CACHE FILEPATH "PJRT's C API, version 0.115; downloaded if the file is missing")
if(NOT EXISTS ${PLAIT_PJRT_HEADER})
  execute_process(COMMAND_ERROR_IS_FATAL ANY
    COMMAND ${Python_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/fetch_header.py ${PLAIT_PJRT_HEADER})
endif()
cmake_path(GET PLAIT_PJRT_HEADER PARENT_PATH header_folder)

add_library(plait_pjrt MODULE Api.cpp Assignment.cpp Buffer.cpp Cache.cpp Client.cpp Device.cpp
  Event.cpp Executable.cpp Program.cpp)
target_include_directories(plait_pjrt SYSTEM PRIVATE ${header_folder})
target_link_libraries(plait_pjrt PRIVATE Plait::Compiler ${CMAKE_DL_LIBS})
target_link_options(plait_pjrt PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map LINKER:--no-undefined)
# In the package, so that Python finds it in the same place before and after installing.
set_target_properties(plait_pjrt PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/python/plait INSTALL_RPATH $ORIGIN/lib)
install(TARGETS plait_pjrt DESTINATION . COMPONENT Python EXCLUDE_FROM_ALL)
