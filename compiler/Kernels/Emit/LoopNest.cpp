#include "Kernels/Emit/LoopNest.h"

#include "Sizes/SizeArithmetic.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;

namespace plait::kernels {

LoopNest::LoopNest(ImplicitLocOpBuilder &b, Ranges ranges)
    : b(b), known(std::move(ranges)), scopes(1) {}

void LoopNest::define(StringRef name, Value value) {
  variables[name] = {value, scopes.size() - 1};
}

Size LoopNest::bind(Value value, const Size &extent) {
  std::string name = "%" + std::to_string(variables.size());
  define(name, value);
  return known.addIndex(name, extent);
}

Size LoopNest::bindAt(ArrayRef<Size> index, const Size &extent,
                      function_ref<Value()> compute) {
  Size symbol;
  hoist(std::max(depthOf(index), scopes.back().floor),
        [&] { symbol = bind(compute(), extent); });
  return symbol;
}

Index LoopNest::split(const Size &position, ArrayRef<Size> shape) {
  Index index = delinearize(position, shape, known);
  for (auto [coordinate, extent] : llvm::zip(index, shape))
    if (!coordinate.constant())
      coordinate = bind(valueOf(coordinate), extent);
  return index;
}

Size LoopNest::ceilLog2(const Size &size) {
  constexpr int64_t kBits = 64;
  Number last = numberOf(max(size - 1, 0));
  return bind(last.constant(kBits) - last.apply<math::CountLeadingZerosOp>(),
              kBits);
}

Size LoopNest::abbreviate(const Size &size) {
  if (size.constant() || size.symbolName())
    return size;
  Interval range = known.rangeOf(size);
  std::string name = "%" + std::to_string(variables.size());
  Variable variable = {valueOf(size), depthOf(size)};
  variables[name] = variable;
  known.addSymbol(name, {std::max<int64_t>(range.min, 0), range.max},
                  known.typicalOf(size));
  return Size::symbol(name);
}

Values LoopNest::inScope(Operation *op, Block *block,
                         function_ref<Values()> body) {
  OpBuilder::InsertionGuard guard(b);
  if (!block->empty())
    block->back().erase(); // The terminator that the builder supplied.
  b.setInsertionPointToEnd(block);
  scopes.push_back({op, scopes.back().lanes, scopes.back().floor, team()});
  scf::YieldOp::create(b, body());
  scopes.pop_back();
  return op->getResults();
}

Values LoopNest::loop(const Size &extent, const Span &span, Values carried,
                      Body body) {
  if (span.end - span.begin == 1)
    return body(span.begin, carried);
  if (span.end == span.begin)
    return carried;
  auto loop = scf::ForOp::create(b, valueOf(span.begin), valueOf(span.end),
                                 valueOf(1), carried);
  return inScope(loop, loop.getBody(), [&] {
    return body(bind(loop.getInductionVar(), extent),
                Values(loop.getRegionIterArgs()));
  });
}

Values LoopNest::loopOverTeam(const Size &extent, Values carried, Body body) {
  if (!team())
    return loop(extent, std::move(carried), body);
  auto loop = scf::ForOp::create(b, team()->rank(), valueOf(extent),
                                 valueOf(team()->size()), carried);
  return inScope(loop, loop.getBody(), [&] {
    joinTeam(nullptr);
    return body(bind(loop.getInductionVar(), extent),
                Values(loop.getRegionIterArgs()));
  });
}

Values LoopNest::unroll(int64_t extent, Values carried, Body body) {
  for (int64_t index : llvm::seq(extent))
    carried = body(index, carried);
  return carried;
}

Values LoopNest::branch(Value condition, const Values &otherwise,
                        function_ref<Values()> body) {
  auto branch = scf::IfOp::create(b, ValueRange(otherwise).getTypes(),
                                  condition, !otherwise.empty());
  if (!otherwise.empty())
    inScope(branch, branch.elseBlock(), [&] { return otherwise; });
  return inScope(branch, branch.thenBlock(), body);
}

/// Gives the current scope lanes, of which the first `active` are.
Size LoopNest::openLanes(int64_t lanes, const Size &active) {
  Size lane = bind(laneNumbers(b.getI64Type(), lanes), active);
  Value mask;
  if (active != lanes) {
    Value count = arith::TruncIOp::create(b, b.getI32Type(), valueOf(active));
    mask = arith::CmpIOp::create(b, arith::CmpIPredicate::slt,
                                 laneNumbers(b.getI32Type(), lanes),
                                 splat(count, lanes));
  }
  scopes.back().lanes = {lanes, mask, lane.symbolName()->str(),
                         active.constant()};
  return lane;
}

Values LoopNest::loopOverLanes(const Size &extent, int64_t width,
                               Values carried, Body body,
                               std::optional<Span> span, bool splitsEdges) {
  if (width == 1)
    return loop(extent, span.value_or(Span{0, extent}), carried, body);
  Size whole = known.floorDiv(extent, width);
  Size rest = extent - whole * width;

  // Lanes need a scope of their own even for a single vector, and a branch that
  // is always taken costs nothing.
  auto always = [&] { return arith::ConstantIntOp::create(b, 1, 1); };
  if (whole != 0) {
    Span vectors = span.value_or(Span{0, whole});
    if (span && rest != 0)
      vectors.end = known.min(vectors.end, whole);
    carried = loop(whole, vectors, carried, [&](const Size &n, Values inner) {
      auto run = [&](const Size &first) {
        return body(first + openLanes(width, width), inner);
      };
      if (!splitsEdges || known.provesAtMost(whole, 2))
        return branch(always(), inner, [&] { return run(n * width); });
      // The edges come first, so that the interior finds what they hoist.
      Number isInside(b, allNonNegative({n - 1, whole - 2 - n}));
      inner = branch(isInside.equals(0), inner, [&] { return run(n * width); });
      return when(isInside, inner, [&] {
        return run(width +
                   bind(valueOf((n - 1) * width), extent - 3 * width + 1));
      });
    });
  }
  if (rest == 0)
    return carried;
  Value hasTail = allNonNegative({span ? span->end - whole - 1 : rest - 1});
  return branch(hasTail ? hasTail : always(), carried, [&] {
    return body(whole * width + openLanes(width, rest), carried);
  });
}

static auto withoutValues(LoopNest::Action body) {
  return [body](const Size &index, const Values &) {
    body(index);
    return Values();
  };
}

void LoopNest::forEach(const Size &extent, const Span &span, Action body) {
  loop(extent, span, {}, withoutValues(body));
}

void LoopNest::forEachVector(const Size &extent, int64_t width, Action body,
                             std::optional<Span> span, bool splitsEdges) {
  loopOverLanes(extent, width, {}, withoutValues(body), std::move(span),
                splitsEdges);
}

Values LoopNest::when(Value condition, Values otherwise,
                      function_ref<Values()> body) {
  auto run = [&] {
    Values results = body();
    for (auto [result, other] : llvm::zip(results, otherwise))
      if (isa<VectorType>(other.getType()))
        result = splat(result);
    return results;
  };
  if (!condition)
    return run();
  Value active;
  if (isa<VectorType>(condition.getType())) {
    active = mask() ? arith::AndIOp::create(b, mask(), condition) : condition;
    condition =
        vector::ReductionOp::create(b, vector::CombiningKind::OR, active);
  }
  return branch(condition, otherwise, [&] {
    pin();
    if (!active)
      return run();
    scopes.back().lanes.mask = active;
    scopes.back().lanes.leading.reset();
    Values results = run();
    for (auto [result, other] : llvm::zip(results, otherwise))
      result = arith::SelectOp::create(b, active, result, other);
    return results;
  });
}

Value LoopNest::allNonNegative(ArrayRef<Size> sizes) {
  Value all;
  for (Size size : sizes) {
    if (known.provesAtMost(0, size))
      continue;
    // A boundary between two vectors is the same for all lanes.
    if (isVarying(size))
      if (Size coarse = known.floorDiv(size, width()); !isVarying(coarse))
        size = coarse;
    Value value = isVarying(size) ? narrowValueOf(size) : valueOf(size);
    Value holds = arith::CmpIOp::create(b, arith::CmpIPredicate::sge, value,
                                        Number::zero(b, value.getType()));
    if (all && all.getType() != holds.getType()) {
      all = splat(all);
      holds = splat(holds);
    }
    all = all ? arith::AndIOp::create(b, all, holds) : holds;
  }
  return all;
}

size_t LoopNest::depthOf(ArrayRef<Size> sizes) const {
  size_t depth = 0;
  for (const Size &size : sizes)
    for (StringRef name : size.symbols())
      depth = std::max(depth, variables.lookup(name).depth);
  return depth;
}

/// Runs `emit` in the scope at `depth`, just before the one nested in it.
void LoopNest::hoist(size_t depth, function_ref<void()> emit) {
  OpBuilder::InsertionGuard guard(b);
  SmallVector<Scope, 0> inner(
      std::make_move_iterator(scopes.begin() + depth + 1),
      std::make_move_iterator(scopes.end()));
  scopes.truncate(depth + 1);
  if (!inner.empty())
    b.setInsertionPoint(inner.front().op);
  llvm::SaveAndRestore hoisted(hasHoisted, hasHoisted || !inner.empty());
  emit();
  llvm::move(inner, std::back_inserter(scopes));
}

void LoopNest::whenNonNegative(ArrayRef<Size> sizes,
                               function_ref<void()> body) {
  if (llvm::none_of(sizes, [&](const Size &size) {
        return known.provesAtMost(size, -1);
      }))
    when(allNonNegative(sizes), {}, [&] {
      body();
      return Values();
    });
}

Values LoopNest::memoizeAt(size_t depth, const void *key, ArrayRef<Size> index,
                           function_ref<Values()> compute) {
  for (Scope &scope : scopes)
    if (auto found = scope.results.find(key); found != scope.results.end())
      for (auto &[other, values] : found->second)
        if (ArrayRef(other) == index)
          return values;

  Values values;
  hoist(depth, [&] {
    values = compute();
    scopes.back().results[key].emplace_back(Index(index), values);
  });
  return values;
}

Values LoopNest::memoize(const void *key, ArrayRef<Size> index,
                         function_ref<Values()> compute) {
  return memoizeAt(std::max(depthOf(index), scopes.back().floor), key, index,
                   compute);
}

Value LoopNest::valueOf(const Size &size) {
  // Arithmetic cannot fault, so it may leave conditions too.
  size_t depth = depthOf(size);
  auto compute = [&]() -> Values {
    Size outer = depth == 0 ? 0 : size.constantTerm();
    for (const Size::Term &term : size.terms())
      if (depthOf(Size(term)) < depth)
        outer += Size(term);
    bool varying = isVarying(size);
    Type type = b.getI64Type();
    if (varying)
      type = VectorType::get(width(), type);
    auto widen = [&](Value value) { return varying ? splat(value) : value; };
    Value value = emitSize(b, size - outer, type, known, [&](StringRef name) {
      return widen(variables.lookup(name).value);
    });
    if (outer != 0)
      value = arith::AddIOp::create(b, widen(valueOf(outer)), value);
    return {value};
  };
  return memoizeAt(depth, nullptr, size, compute).front();
}

Value LoopNest::narrowValueOf(const Size &size) {
  Interval range = known.rangeOf(size);
  // Inactive lanes may wrap around.
  bool fits = llvm::isInt<32>(range.min) && llvm::isInt<32>(range.max);
  Type type = b.getIntegerType(fits ? 32 : 64);
  auto narrow = [&](const Size &part) {
    Number value = numberOf(part);
    return fits ? value.cast<arith::TruncIOp>(type) : value;
  };
  if (isVarying(size))
    if (auto line = splitAlongLanes(size); line && line->second.constant())
      return Number(b, splat(narrow(line->first))) +
             Number(b, laneNumbers(type, width())) *
                 Number(b, splat(narrow(line->second)));
  return narrow(size);
}

bool LoopNest::isVarying(ArrayRef<Size> sizes) const {
  return llvm::any_of(sizes, [&](const Size &size) {
    return llvm::any_of(size.symbols(), [&](StringRef name) {
      return isa<VectorType>(variables.lookup(name).value.getType());
    });
  });
}

std::optional<std::pair<Size, Size>>
LoopNest::splitAlongLanes(const Size &size) const {
  StringRef lane = scopes.back().lanes.symbol;
  std::optional<Size> stride = size.coefficientOf(lane);
  if (!stride)
    return std::nullopt;
  Size base = size - *stride * Size::symbol(lane);
  if (isVarying({base, *stride}))
    return std::nullopt;
  return std::pair(base, *stride);
}

Value LoopNest::splat(Value value, int64_t lanes) {
  if (isa<VectorType>(value.getType()))
    return value;
  return b.createOrFold<vector::BroadcastOp>(
      VectorType::get(lanes, value.getType()), value);
}

Value LoopNest::laneNumbers(Type type, int64_t lanes) {
  auto numbers = llvm::map_to_vector(llvm::seq(lanes), [&](int64_t lane) {
    return APInt(64, lane).trunc(type.getIntOrFloatBitWidth());
  });
  return arith::ConstantOp::create(
      b, DenseElementsAttr::get(VectorType::get(lanes, type), numbers));
}

} // namespace plait::kernels
