// The module `mpi`: what generated code calls.

#pragma once

#include "modules/Modules.h"

namespace plait::runtime::mpi {

extern const Module kModule;

} // namespace plait::runtime::mpi
