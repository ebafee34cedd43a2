#pragma once

#include "Plan/IR/BackendEntry.h"

namespace plait::adder {

extern const plan::BackendEntry kEntry;

} // namespace plait::adder
