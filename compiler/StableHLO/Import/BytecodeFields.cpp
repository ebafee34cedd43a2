#include "StableHLO/Import/BytecodeFields.h"

#include <thread>

using namespace mlir;

namespace plait::stablehlo {

// The reader reveals where an entry ends only by an error, which is muted.
Attribute skipEntry(Reader &reader) {
  std::thread::id self = std::this_thread::get_id();
  ScopedDiagnosticHandler mute(reader.getContext(), [&](Diagnostic &) {
    return success(std::this_thread::get_id() == self);
  });
  bool byte = false;
  while (succeeded(reader.readBool(byte))) {
  }
  return UnitAttr::get(reader.getContext());
}

} // namespace plait::stablehlo
