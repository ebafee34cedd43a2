set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_executable(rank pagerank/rank.c)
target_link_libraries(rank PRIVATE Plait::Runtime)

# The folder `chat` would take the program's own path.
add_subdirectory(chat chat-objects)
add_subdirectory(kalman)
