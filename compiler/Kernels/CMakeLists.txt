target_sources(PlaitCompiler PRIVATE
  Accesses.cpp BackendMethods.cpp Combiners.cpp Indexing.cpp Kernel.cpp OpKinds.cpp Rows.cpp
  SortKey.cpp Sources.cpp Work.cpp)
add_subdirectory(Fusion)
add_subdirectory(Transforms)
add_subdirectory(Emit)
