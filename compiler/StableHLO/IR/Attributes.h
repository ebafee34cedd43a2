// The StableHLO dialect and its types and attributes, without the ops.

#pragma once

#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/Dialect.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/IR/TensorEncoding.h"

#include "StableHLO/IR/Dialect.h.inc"
#include "StableHLO/IR/Enums.h.inc"
#define GET_ATTRDEF_CLASSES
#include "StableHLO/IR/Attrs.h.inc"
#define GET_TYPEDEF_CLASSES
#include "StableHLO/IR/Types.h.inc"
