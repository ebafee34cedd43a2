// Lets formulas be written as formulas.

#pragma once

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/IR/TypeUtilities.h"

namespace plait::kernels {

/// An integer or a float, or a vector of them, whose operators emit `arith`
/// ops. Integers are signed, and float comparisons are false for NaN.
class Number {
public:
  Number(mlir::ImplicitLocOpBuilder &b, mlir::Value value)
      : b(&b), value(value) {}
  operator mlir::Value() const { return value; }

  /// Of an integer or float type, or of a vector of them.
  static Number zero(mlir::ImplicitLocOpBuilder &b, mlir::Type type) {
    return {b, mlir::arith::ConstantOp::create(b, b.getZeroAttr(type))};
  }

  mlir::Type element() const { return mlir::getElementTypeOrSelf(value); }
  bool isFloat() const { return mlir::isa<mlir::FloatType>(element()); }
  unsigned bits() const { return element().getIntOrFloatBitWidth(); }

  /// Constants of this number's type.
  Number constant(double x) const;
  Number constant(const llvm::APInt &x) const {
    return {*b, mlir::createScalarOrSplatConstant(*b, b->getLoc(),
                                                  value.getType(), x)};
  }

  /// Applies an op to this number and `others`.
  template <typename Op, typename... Others>
  Number apply(Others... others) const {
    return {*b, Op::create(*b, value, mlir::Value(like(others))...)};
  }
  /// Applies a conversion op, keeping the number of lanes.
  template <typename Op>
  Number cast(mlir::Type to) const {
    return {*b, Op::create(*b, withElement(to), value)};
  }
  mlir::Type withElement(mlir::Type to) const;
  /// The same bits, as an integer or as a float.
  Number asInteger() const;
  Number asFloat() const;

  Number compare(mlir::arith::CmpIPredicate predicate, Number other) const;
  Number compare(mlir::arith::CmpFPredicate predicate, Number other) const;
  Number isNaN() const;
  /// `this ? a : b`, for a boolean.
  Number choose(Number a, Number c) const {
    return apply<mlir::arith::SelectOp>(a, c);
  }

  Number operator-() const;
  Number operator+(auto x) const { return either<AddF, AddI>(like(x)); }
  Number operator-(auto x) const { return either<SubF, SubI>(like(x)); }
  Number operator*(auto x) const { return either<MulF, MulI>(like(x)); }
  Number operator/(auto x) const { return apply<mlir::arith::DivFOp>(x); }
  Number operator&(auto x) const { return apply<mlir::arith::AndIOp>(x); }
  Number operator|(auto x) const { return apply<mlir::arith::OrIOp>(x); }
  Number operator^(auto x) const { return apply<mlir::arith::XOrIOp>(x); }
  Number operator<<(auto x) const { return apply<mlir::arith::ShLIOp>(x); }
  Number operator>>(auto x) const { return apply<mlir::arith::ShRSIOp>(x); }
  Number operator<(auto x) const { return isBelow(like(x)); }
  Number operator>(auto x) const { return like(x).isBelow(*this); }
  Number equals(auto x) const { return isEqual(like(x)); }

  mlir::ImplicitLocOpBuilder &builder() const { return *b; }

private:
  using AddF = mlir::arith::AddFOp;
  using AddI = mlir::arith::AddIOp;
  using SubF = mlir::arith::SubFOp;
  using SubI = mlir::arith::SubIOp;
  using MulF = mlir::arith::MulFOp;
  using MulI = mlir::arith::MulIOp;

  Number like(Number x) const { return x; }
  Number like(double x) const { return constant(x); }
  template <typename FloatOp, typename IntegerOp>
  Number either(Number x) const {
    return isFloat() ? apply<FloatOp>(x) : apply<IntegerOp>(x);
  }
  Number isBelow(Number other) const;
  Number isEqual(Number other) const;

  mlir::ImplicitLocOpBuilder *b;
  mlir::Value value;
};

/// `a*b + c` in one instruction, where the processor has it.
Number multiplyAdd(Number a, Number b, Number c);

} // namespace plait::kernels
