# PLAIT_SANITIZE builds everything with those sanitizers. Clang links their own code only into
# programs, so the runtime is then a static library.

add_compile_options(-fsanitize=${PLAIT_SANITIZE} -fno-sanitize-recover=all -gline-tables-only)
add_link_options(-fsanitize=${PLAIT_SANITIZE})
# Generated code has no mark of its type before each function, where that check would read one.
add_compile_options(-fno-sanitize=function)
set(BUILD_SHARED_LIBS OFF)
