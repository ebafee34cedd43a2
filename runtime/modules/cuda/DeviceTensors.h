// Tensors on a GPU that belong to the caller.

#pragma once

#include "plait/runtime.h"

namespace plait::runtime::cuda {

int countDevices();
void allocateTensor(int device, DLTensor &tensor);
void freeTensor(int device, void *data);
void readTensor(const DLTensor &tensor, void *target);
void writeTensor(const DLTensor &tensor, const void *source);

} // namespace plait::runtime::cuda
