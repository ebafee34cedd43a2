# clang-tidy, which loads this, supplies its symbols.
add_library(tidy-scope MODULE TidyScope.cpp)
target_include_directories(tidy-scope SYSTEM PRIVATE
  $<TARGET_PROPERTY:Plait::LLVM,INTERFACE_INCLUDE_DIRECTORIES>)
target_compile_options(tidy-scope PRIVATE -O0)
