// Owners of the C API's objects.

#pragma once

#include "plait/compiler.h"
#include "plait/runtime.h"

#include <memory>

namespace plait::tool {

template <typename T, void (*Destroy)(T *)>
using Handle =
    std::unique_ptr<T, std::integral_constant<void (*)(T *), Destroy>>;
using Executable = Handle<plait_executable, plait_executable_destroy>;
using Session = Handle<plait_session, plait_session_destroy>;
using Weights = Handle<plait_weights, plait_weights_destroy>;
using Compilation = Handle<plait_compilation, plait_compilation_destroy>;
using CompileOptions =
    Handle<plait_compile_options, plait_compile_options_destroy>;

} // namespace plait::tool
