// The little that the plugin reads and writes of XLA's protocol buffers: which
// device a program is for.

#pragma once

#include <string>
#include <string_view>

namespace plait::pjrt {

/// The id of the device that a serialized CompileOptionsProto asks for.
int assignedDevice(std::string_view options);

/// A serialized DeviceAssignmentProto: one replica of one computation, on a
/// device whose id is under 128.
std::string assignmentTo(int device);

} // namespace plait::pjrt
