target_sources(PlaitCompiler PRIVATE
  ChooseTargets.cpp Client.cpp CrashGuard.cpp Diagnostics.cpp Engines.cpp Explain.cpp OptionSet.cpp
  Options.cpp Pipeline.cpp Registration.cpp Specializer.cpp Targets.cpp Task.cpp Units.cpp)
add_subdirectory(Verify)
