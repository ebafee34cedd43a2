// The module "lapack". A function such as "dgetrf" has the operands and results
// of JAX's custom call for that routine.

#pragma once

#include "modules/Modules.h"

namespace plait::runtime::lapack {

extern const Module kModule;

} // namespace plait::runtime::lapack
