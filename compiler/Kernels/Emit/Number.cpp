#include "Kernels/Emit/Number.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

using namespace mlir;

namespace plait::kernels {

Number Number::constant(double x) const {
  if (!isFloat())
    return constant(APInt(64, static_cast<int64_t>(x)).sextOrTrunc(bits()));
  return {*b,
          createScalarOrSplatConstant(*b, b->getLoc(), value.getType(),
                                      FloatAttr::get(element(), x).getValue())};
}

Type Number::withElement(Type to) const {
  auto lanes = dyn_cast<VectorType>(value.getType());
  return lanes ? lanes.clone(to) : to;
}

Number Number::asInteger() const {
  return isFloat() ? cast<arith::BitcastOp>(b->getIntegerType(bits())) : *this;
}

Number Number::asFloat() const {
  return cast<arith::BitcastOp>(bits() == 64   ? b->getF64Type()
                                : bits() == 32 ? b->getF32Type()
                                               : b->getF16Type());
}

Number Number::compare(arith::CmpIPredicate predicate, Number other) const {
  return {*b, arith::CmpIOp::create(*b, predicate, value, other.value)};
}

Number Number::compare(arith::CmpFPredicate predicate, Number other) const {
  return {*b, arith::CmpFOp::create(*b, predicate, value, other.value)};
}

Number Number::isNaN() const {
  return compare(arith::CmpFPredicate::UNO, *this);
}

Number Number::isBelow(Number other) const {
  return isFloat() ? compare(arith::CmpFPredicate::OLT, other)
                   : compare(arith::CmpIPredicate::slt, other);
}

Number Number::isEqual(Number other) const {
  return isFloat() ? compare(arith::CmpFPredicate::OEQ, other)
                   : compare(arith::CmpIPredicate::eq, other);
}

Number Number::operator-() const {
  return isFloat() ? apply<arith::NegFOp>() : constant(0) - *this;
}

Number multiplyAdd(Number a, Number b, Number c) {
  return a.isFloat() ? a.apply<LLVM::FMulAddOp>(b, c) : a * b + c;
}

} // namespace plait::kernels
