// Lets a conversion be written as a formula on TensorRT's tensors.

#pragma once

#include "Backends/TensorRT/IR/Layers.h"
#include "mlir/IR/TypeUtilities.h"

#include <limits>

namespace plait::tensorrt {

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();

/// A value whose operators add layers. The other operand is a C++ number, or a
/// tensor that is given leading dimensions of 1 if it has fewer.
class Layer {
public:
  Layer() = default;
  Layer(mlir::ImplicitLocOpBuilder &b, mlir::Value value)
      : b(&b), value(value) {}

  template <typename Op, typename... Arguments>
  static Layer create(mlir::ImplicitLocOpBuilder &b, llvm::ArrayRef<Size> shape,
                      mlir::Type element, Arguments &&...arguments) {
    return {b, Op::create(b, getTensorType(shape, element),
                          std::forward<Arguments>(arguments)...)};
  }
  /// A layer that takes this tensor first, and gives the same element type.
  template <typename Op, typename... Arguments>
  Layer into(llvm::ArrayRef<Size> shape, Arguments &&...arguments) const {
    return create<Op>(*b, shape, element(), value,
                      std::forward<Arguments>(arguments)...);
  }
  static Layer constant(mlir::ImplicitLocOpBuilder &b, mlir::ElementsAttr data);
  /// The i32s below `length`.
  static Layer iota(mlir::ImplicitLocOpBuilder &b, const Size &length);
  static Layer size(mlir::ImplicitLocOpBuilder &b, const Size &size,
                    mlir::Type integer);
  static Layer concatenate(llvm::ArrayRef<Layer> parts, int64_t axis);

  operator mlir::Value() const { return value; }
  mlir::ImplicitLocOpBuilder &builder() const { return *b; }
  Shape shape() const { return shapeOf(value); }
  int64_t rank() const { return std::ssize(shape()); }
  mlir::Type element() const { return mlir::getElementTypeOrSelf(value); }
  bool isFloat() const { return element().isFloat(); }
  bool isBoolean() const { return element().isInteger(1); }

  /// Scalars of this tensor's element type.
  Layer number(double number) const;
  Layer size(const Size &size) const {
    return Layer::size(*b, size, element());
  }

  Layer apply(UnaryOperation kind) const;
  Layer apply(ActivationType kind) const;
  Layer apply(ElementWiseOperation kind, Layer other) const;
  Layer cast(mlir::Type to) const;
  /// Narrow floats as f32, booleans as i32, and others as they are.
  Layer widen() const;

  Layer operator-() const { return apply(UnaryOperation::kNEG); }
  Layer operator!() const { return apply(UnaryOperation::kNOT); }
  Layer operator+(auto x) const { return apply(Kind::kSUM, like(x)); }
  Layer operator-(auto x) const { return apply(Kind::kSUB, like(x)); }
  Layer operator*(auto x) const { return apply(Kind::kPROD, like(x)); }
  Layer operator/(auto x) const { return apply(Kind::kDIV, like(x)); }
  Layer operator&(Layer x) const { return apply(Kind::kAND, x); }
  Layer operator|(Layer x) const { return apply(Kind::kOR, x); }
  Layer operator<(auto x) const { return apply(Kind::kLESS, like(x)); }
  Layer operator>(auto x) const { return apply(Kind::kGREATER, like(x)); }
  Layer equals(auto x) const { return apply(Kind::kEQUAL, like(x)); }
  Layer min(auto x) const { return apply(Kind::kMIN, like(x)); }
  Layer max(auto x) const { return apply(Kind::kMAX, like(x)); }
  Layer abs() const { return apply(UnaryOperation::kABS); }
  /// For integers.
  Layer clamp(const Size &least, const Size &most) const {
    return min(size(most)).max(size(least));
  }
  Layer isNaN() const;
  /// `this ? x : y`, for booleans.
  Layer choose(Layer x, auto y) const { return select(x, x.like(y)); }

  // Each of these gives the tensor itself where it would change nothing.

  Layer reshape(llvm::ArrayRef<Size> to) const;
  Layer reshape(int64_t length) const { return reshape(Shape{length}); }
  /// A vector, as the dimension `axis` of `rank`.
  Layer along(int64_t axis, int64_t rank) const;
  Layer transpose(llvm::ArrayRef<int64_t> order) const;
  /// Repeats the dimensions of 1.
  Layer expand(llvm::ArrayRef<Size> to) const;
  Layer slice(llvm::ArrayRef<Size> starts, llvm::ArrayRef<Size> sizes,
              llvm::ArrayRef<int64_t> strides) const;
  Layer slice(int64_t axis, const Size &start, const Size &size,
              int64_t stride = 1) const;
  Layer pad(Layer fill, llvm::ArrayRef<Size> before,
            llvm::ArrayRef<Size> after) const;
  /// Keeps the dimensions, as 1.
  Layer reduce(ReduceOperation kind, llvm::ArrayRef<int64_t> axes) const;
  Layer gather(int64_t axis, Layer indices) const;

private:
  using Kind = ElementWiseOperation;

  static Layer like(Layer x) { return x; }
  Layer like(double x) const { return number(x); }
  Layer select(Layer x, Layer y) const;

  mlir::ImplicitLocOpBuilder *b = nullptr;
  mlir::Value value;
};

using Layers = llvm::SmallVector<Layer>;

} // namespace plait::tensorrt
