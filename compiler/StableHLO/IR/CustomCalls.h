// The custom calls that passes know, and those that are left to the runtime.

#pragma once

#include "mlir/IR/Operation.h"

namespace plait::stablehlo {

/// Says that its operand is the symbol that its `backend_config` names.
inline constexpr llvm::StringLiteral kNameSize = "plait.name_size";
/// The size that two sizes broadcast to. Unless one is known to be 1 when
/// compiling, they must be equal.
inline constexpr llvm::StringLiteral kBroadcastSizes = "plait.broadcast_sizes";
/// Its result is its operand, an i32, as a local symbol for the rest of the
/// block. Once the symbol is known, `backend_config` names it.
inline constexpr llvm::StringLiteral kBindSize = "plait.bind_size";
/// Takes a predicate, then the values for the slots of its `error_message`.
inline constexpr llvm::StringLiteral kShapeAssertion = "shape_assertion";
/// Takes inputs, initial values, window, strides, base dilations, window
/// dilations and padding, and calls its reducer.
inline constexpr llvm::StringLiteral kDynamicReduceWindow =
    "stablehlo.dynamic_reduce_window";
/// Takes a state and a shape, and names its algorithm in an attribute.
inline constexpr llvm::StringLiteral kDynamicRandomBits =
    "stablehlo.dynamic_rng_bit_generator";
inline constexpr llvm::StringLiteral kRandomAlgorithm = "rng_algorithm";

/// Marks a call that the runtime hands to a registered handler.
inline constexpr llvm::StringLiteral kHandled = "plait.handled";
/// On the module, once those calls are expanded: each one's name, configuration
/// and function type.
inline constexpr llvm::StringLiteral kCustomCalls = "plait.custom_calls";
/// The function of the library call that runs one of them.
inline constexpr llvm::StringLiteral kCallHandler = "custom.call";

/// Marks a library call that has an effect, until the calls are put in order.
/// Its last operand and its last result are a boolean scalar for that purpose.
inline constexpr llvm::StringLiteral kHasEffect = "plait.has_effect";

/// Whether `op` is such a call, or has one in its regions.
inline bool holdsEffect(mlir::Operation *op) {
  return op
      ->walk([](mlir::Operation *inner) {
        return mlir::WalkResult(mlir::failure(inner->hasAttr(kHasEffect)));
      })
      .wasInterrupted();
}

inline bool isHandled(mlir::Operation *op) { return op->hasAttr(kHandled); }

/// JAX appends an operand with the shape of each result if any is symbolic.
inline size_t countShapeOperands(mlir::Operation *op) {
  auto indices =
      op->getAttrOfType<mlir::ElementsAttr>("indices_of_shape_operands");
  return indices ? std::min<size_t>(indices.size(), op->getNumOperands()) : 0;
}

} // namespace plait::stablehlo
