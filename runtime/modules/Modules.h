// A module gives generated code the functions of an outside library, which it
// opens only for a file whose header lists it.

#pragma once

#include "format/CallingConvention.h"
#include "format/File.h"

#include <exception>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace plait::runtime {

class Executable;
namespace cuda {
class DeviceSession;
} // namespace cuda
namespace mpi {
class Transfers;
} // namespace mpi
namespace tensorrt {
class Runner;
/// By the number of the network, and then that of the GPU.
using Runners = std::map<std::pair<size_t, int>, std::shared_ptr<Runner>>;
} // namespace tensorrt

struct Module {
  std::string_view name;
  /// Makes the functions ready to be called, or fails with a phrase that
  /// follows "which". Any thread may call it, and again after a failure.
  void (*open)();
  /// Null for an unknown name.
  format::ModuleFunction (*find)(std::string_view function);
};

/// What the context of every call really is.
struct ModuleContext : format::CallContext {
  const Executable *executable = nullptr;
  const format::BodyT *body = nullptr;
  /// Null unless the session runs on a GPU.
  cuda::DeviceSession *device = nullptr;
  tensorrt::Runners *runners = nullptr;
  /// Null unless the call is collective.
  mpi::Transfers *transfers = nullptr;
  /// Why the call has stopped. From then on, buffers may hold anything.
  std::exception_ptr failure = nullptr;
};

/// Gives the status of `body`, so that no exception reaches generated code.
template <typename Body>
int32_t statusOf(format::CallContext *context, Body body) noexcept {
  std::exception_ptr &failure = static_cast<ModuleContext *>(context)->failure;
  try {
    if (!failure)
      body();
  } catch (...) {
    failure = std::current_exception();
  }
  return failure ? 1 : 0;
}

bool hasModule(std::string_view name);
/// Opens a module, or says why it cannot be, in a phrase that follows "which".
std::optional<std::string> openModule(std::string_view name);

/// The function that an import such as "lapack.dgetrf" names, or null.
format::ModuleFunction findModuleFunction(std::string_view import);

} // namespace plait::runtime
