#include "StableHLO/Shapes/LapackCalls.h"

#include "StableHLO/IR/CustomCalls.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;

namespace plait::stablehlo {
namespace {

using Array = LapackCall::Array;

/// Reads an op as a call of one routine, with a method for each family. After
/// a problem, which is kept, it goes on with made-up values.
class Reader {
public:
  Reader(Operation *op, ArrayRef<Shape> shapes, DictionaryAttr config,
         Type element, Requirements &require)
      : op(op), shapes(shapes), config(config), require(require), own(element),
        real(isComplex() ? cast<ComplexType>(own).getElementType() : own),
        integer(IntegerType::get(op->getContext(), 32)) {}

  void potrf() {
    letter("uplo", "LU");
    Size n = takeSquare();
    give({{own, {n, n}}, info()});
  }

  void getrf() {
    auto [m, n] = takeMatrix();
    give({{own, {m, n}}, {integer, {shorter(m, n)}}, info()});
  }

  void geqrf() {
    auto [m, n] = takeMatrix();
    give({{own, {m, n}}, {own, {shorter(m, n)}}});
  }

  void geqp3() {
    auto [m, n] = takeMatrix();
    match(take(integer, 1)[0], n, "a pivot for each column");
    give({{own, {m, n}}, {integer, {n}}, {own, {shorter(m, n)}}});
  }

  void orgqr() {
    auto [m, n] = takeMatrix();
    require.atMost(op, n, m, "at most as many columns as rows");
    require.atMost(op, take(own, 1)[0], n, "at most a reflector a column");
    give({{own, {m, n}}});
  }

  void ormqr() {
    bool isLeft = number("left", 1);
    number("transpose", 1);
    auto [rows, columns] = takeMatrix();
    require.atMost(op, take(own, 1)[0], shorter(rows, columns),
                   "at most a reflector a row and a column");
    auto [m, n] = takeMatrix();
    match(rows, isLeft ? m : n, "factors that fit together");
    give({{own, {m, n}}});
  }

  void gehrd() {
    constexpr int64_t kAny = std::numeric_limits<int32_t>::max();
    int64_t low = number("low", kAny), high = number("high", kAny);
    Size n = takeSquare();
    StringRef what = "1 <= low <= high <= the size of its matrix";
    require.atMost(op, 1, low, what);
    require.atMost(op, low, high, what);
    require.atMost(op, high, n, what);
    give({{own, {n, n}}, {own, {n - 1}}, info()});
  }

  void sytrd() {
    letter("uplo", "LU");
    Size n = takeSquare(), beside = require.getRanges().max(n - 1, 0);
    give({{own, {n, n}},
          {real, {n}},
          {real, {beside}},
          {own, {beside}},
          info()});
  }

  void trsm() {
    bool isLeft = letter("side", "LR") == 'L';
    letter("uplo", "LU");
    letter("trans_x", "NTC");
    letter("diag", "NU");
    Size order = takeSquare();
    auto [m, n] = takeMatrix();
    match(order, isLeft ? m : n, "a right-hand side that fits its matrix");
    give({{own, {m, n}}});
  }

  void gtsv() {
    Array b = takeTridiagonalSystem(), diagonal = {own, {b.shape[0]}};
    give({diagonal, diagonal, diagonal, b, info()});
  }

  void gtsvPerturbed() { give({takeTridiagonalSystem()}); }

  void syevd() {
    letter("mode", "NV");
    letter("uplo", "LU");
    Size n = takeSquare();
    give({{own, {n, n}}, {real, {n}}, info()});
  }

  void geev() {
    bool left = letter("compute_left", "NV") == 'V';
    bool right = letter("compute_right", "NV") == 'V';
    Size n = takeSquare();
    Type complex = ComplexType::get(real);
    giveEigenvalues(n);
    give({{complex, {n, n}, left}, {complex, {n, n}, right}, info()});
  }

  void gees() {
    bool vectors = letter("mode", "NV") == 'V';
    letter("sort", "N");
    Size n = takeSquare();
    give({{own, {n, n}}, {own, {n, n}, vectors}});
    giveEigenvalues(n);
    give({{integer, {}}, info()});
  }

  void svd() {
    char mode = letter("mode", "ASN");
    auto [m, n] = takeMatrix();
    Size k = shorter(m, n);
    give({{own, {m, n}},
          {real, {k}},
          {own, {m, mode == 'A' ? m : k}, mode != 'N'},
          {own, {mode == 'A' ? n : k, n}, mode != 'N'},
          info()});
  }

  bool isComplex() const { return isa<ComplexType>(own); }
  char typeLetter() const {
    return real.isF64() ? (isComplex() ? 'z' : 'd') : (isComplex() ? 'c' : 's');
  }

  template <typename... Parts>
  void need(const char *format, const Parts &...parts) {
    if (problem.empty())
      problem = llvm::formatv(format, parts...);
  }

  LapackCall call;
  /// Completes "The call needs ...".
  std::string problem;

private:
  int64_t option(StringRef name) {
    auto value = config ? config.getAs<IntegerAttr>(name) : nullptr;
    if (!value)
      need("the integer option '{0}' in its backend_config", name);
    return call.options.emplace_back(
        value ? value.getValue().getLimitedValue(INT64_MAX) : 0);
  }
  int64_t number(StringRef name, int64_t most) {
    int64_t value = option(name);
    if (value > most)
      need("the option '{0}' in 0..{1}, but has {2}", name, most, value);
    return std::min(value, most);
  }
  char letter(StringRef name, StringRef allowed) {
    int64_t code = option(name);
    if (!llvm::is_contained(allowed, code))
      need("the code of one of the letters {0} for '{1}', but has {2}", allowed,
           name, code);
    return static_cast<char>(code);
  }

  /// The dimensions of the next operand that follow those of the batch.
  Shape take(Type element, size_t rank) {
    size_t number = call.operands.size();
    Shape &inner =
        call.operands.emplace_back(Array{element, Shape(rank)}).shape;
    if (number >= shapes.size())
      return inner;
    ArrayRef<Size> shape = shapes[number];
    if (number == 0 && shape.size() >= rank)
      call.batch = Shape(shape.drop_back(rank));
    if (shape.size() != call.batch.size() + rank) {
      need("rank {0} for operand {1}, but has rank {2}",
           call.batch.size() + rank, number, shape.size());
      return inner;
    }
    for (auto [first, size] : llvm::zip(call.batch, shape))
      match(first, size, "equal batch dimensions");
    return inner = Shape(shape.take_back(rank));
  }
  std::pair<Size, Size> takeMatrix() {
    Shape shape = take(own, 2);
    return {shape[0], shape[1]};
  }
  Size takeSquare() {
    auto [m, n] = takeMatrix();
    match(m, n, "a square matrix");
    return m;
  }
  Array takeTridiagonalSystem() {
    Shape lengths = {take(own, 1)[0], take(own, 1)[0], take(own, 1)[0]};
    Shape b = take(own, 2);
    for (const Size &length : lengths)
      match(length, b[0], "diagonals as long as its right-hand sides");
    return {own, b};
  }

  void match(const Size &a, const Size &b, StringRef what) {
    require.equal(op, a, b, what);
  }
  Size shorter(const Size &a, const Size &b) const {
    return require.getRanges().min(a, b);
  }

  Array info() const { return {integer, {}}; }
  void give(ArrayRef<Array> arrays) {
    llvm::append_range(call.results, arrays);
  }
  /// Those of a real matrix come as real parts and imaginary parts.
  void giveEigenvalues(const Size &n) {
    call.results.append(isComplex() ? 1 : 2, {own, {n}});
  }

  Operation *op;
  ArrayRef<Shape> shapes;
  DictionaryAttr config;
  Requirements &require;
  Type own, real, integer;
};

struct Family {
  StringRef name;
  void (Reader::*read)();
  StringRef complexName = name;
};

const Family *findFamily(StringRef name) {
  static constexpr Family kFamilies[] = {
      {"gees", &Reader::gees},
      {"geev", &Reader::geev},
      {"gehrd", &Reader::gehrd},
      {"geqp3", &Reader::geqp3},
      {"geqrf", &Reader::geqrf},
      {"gesdd", &Reader::svd},
      {"gesvd", &Reader::svd},
      {"getrf", &Reader::getrf},
      {"gtsv", &Reader::gtsv},
      {"gtsv_perturbed", &Reader::gtsvPerturbed},
      {"orgqr", &Reader::orgqr, "ungqr"},
      {"ormqr", &Reader::ormqr, "unmqr"},
      {"potrf", &Reader::potrf},
      {"syevd", &Reader::syevd, "heevd"},
      {"sytrd", &Reader::sytrd, "hetrd"},
      {"trsm", &Reader::trsm},
  };
  for (const Family &family : kFamilies)
    if (family.name == name || family.complexName == name)
      return &family;
  return nullptr;
}

/// What an op asks for, in the words of JAX's custom calls.
struct Request {
  const Family *family = nullptr;
  DictionaryAttr config = nullptr;
  /// Whether the op is one of those calls, and so has their layouts.
  bool isLapacksOwn = false;
  /// Whether the op leaves out the routine's last result.
  bool lacksInfo = false;
  /// If the op names the routine, with its type.
  StringRef routine = "";
};

DictionaryAttr letters(Operation *op,
                       ArrayRef<std::pair<StringRef, char>> options) {
  Builder builder(op);
  NamedAttrList config;
  for (auto [name, letter] : options)
    config.append(name, builder.getI8IntegerAttr(letter));
  return config.getDictionary(op->getContext());
}

Request requestOf(CustomCallOp call) {
  StringRef target = call.getCallTargetName();
  if (target == "Qr")
    return {findFamily("geqrf")};
  if (target == "ProductOfElementaryHouseholderReflectors")
    return {findFamily("orgqr")};
  if (target == "Eigh") {
    // The first field says whether to read the lower triangle. The rest tune
    // another algorithm, or allow the eigenvalues to be in any order.
    auto fields = dyn_cast_or_null<StringAttr>(call.getBackendConfigAttr());
    bool isUpper = fields && fields.getValue().starts_with("0");
    return {.family = findFamily("syevd"),
            .config =
                letters(call, {{"mode", 'V'}, {"uplo", isUpper ? 'U' : 'L'}}),
            .lacksInfo = true};
  }

  auto config = dyn_cast_or_null<DictionaryAttr>(call.getBackendConfigAttr());
  if (!config)
    config = call->getAttrOfType<DictionaryAttr>("mhlo.backend_config");
  if (target == "tridiagonal_solve_perturbed_ffi")
    return {.family = findFamily("gtsv_perturbed"), .isLapacksOwn = true};
  if (!target.consume_front("lapack_") || !target.consume_back("_ffi"))
    return {};
  return {.family = findFamily(target.substr(1)),
          .config = config,
          .isLapacksOwn = true,
          .routine = target};
}

Request requestOf(Operation *op) {
  if (auto cholesky = dyn_cast<CholeskyOp>(op))
    return {.family = findFamily("potrf"),
            .config = letters(op, {{"uplo", cholesky.getLower() ? 'L' : 'U'}}),
            .lacksInfo = true};
  if (auto solve = dyn_cast<TriangularSolveOp>(op)) {
    Transpose how = solve.getTransposeA();
    char operation = how == Transpose::ADJOINT     ? 'C'
                     : how == Transpose::TRANSPOSE ? 'T'
                                                   : 'N';
    return {findFamily("trsm"),
            letters(op, {{"side", solve.getLeftSide() ? 'L' : 'R'},
                         {"uplo", solve.getLower() ? 'L' : 'U'},
                         {"trans_x", operation},
                         {"diag", solve.getUnitDiagonal() ? 'U' : 'N'}})};
  }
  auto call = dyn_cast<CustomCallOp>(op);
  return call ? requestOf(call) : Request();
}

/// LAPACK computes narrow floats as f32.
Type widened(Type type) {
  Type element = getElementTypeOrSelf(type);
  return isa<FloatType>(element) && element.getIntOrFloatBitWidth() < 32
             ? Float32Type::get(type.getContext())
             : element;
}

void checkTypes(Reader &reader, StringRef role, TypeRange types,
                ArrayRef<Array> arrays) {
  if (types.size() != arrays.size())
    reader.need("{0} {1}s, but has {2}", arrays.size(), role, types.size());
  for (auto [number, array] :
       llvm::enumerate(arrays.take_front(types.size()))) {
    auto type = dyn_cast<RankedTensorType>(types[number]);
    int64_t rank = std::ssize(reader.call.batch) + std::ssize(array.shape);
    if (!type || widened(type) != array.element || type.getRank() != rank)
      reader.need("{0} {1} to be a tensor of {2} with rank {3}, but has {4}",
                  role, number, array.element, rank, types[number]);
  }
}

} // namespace

bool isLapackCall(Operation *op) { return requestOf(op).family != nullptr; }

llvm::Expected<LapackCall> describeLapackCall(Operation *op,
                                              ArrayRef<Shape> operands,
                                              Requirements &requirements) {
  Request request = requestOf(op);
  auto refuse = [&](const Twine &need) {
    auto call = dyn_cast<CustomCallOp>(op);
    return llvm::createStringError(
        (call ? "the custom call '" + call.getCallTargetName().str() + "'"
              : op->getName().getStringRef().str()) +
        " needs " + need);
  };
  operands = operands.drop_back(countShapeOperands(op));
  Type element =
      operands.empty() ? Type() : widened(op->getOperand(0).getType());
  if (!isa_and_present<Float32Type, Float64Type, ComplexType>(element))
    return refuse("a first operand of floating-point or complex numbers");

  Reader reader(op, operands, request.config, element, requirements);
  LapackCall &call = reader.call;
  const Family &family = *request.family;
  call.routine = reader.typeLetter() +
                 (reader.isComplex() ? family.complexName : family.name).str();
  call.followsLayouts = request.isLapacksOwn;
  if (!request.routine.empty() && request.routine != call.routine)
    reader.need("another element type: {0} is for {1}", element, call.routine);
  (reader.*family.read)();
  checkTypes(reader, "operand",
             op->getOperands().take_front(operands.size()).getTypes(),
             call.operands);
  checkTypes(reader, "result", op->getResultTypes(),
             ArrayRef(call.results).drop_back(request.lacksInfo));
  if (!reader.problem.empty())
    return refuse(reader.problem);
  return std::move(call);
}

llvm::Expected<SmallVector<Shape>>
inferLapackShapes(Operation *op, ArrayRef<Shape> operands,
                  const KnownValues &known, Requirements &requirements) {
  llvm::Expected<LapackCall> call =
      describeLapackCall(op, operands, requirements);
  if (!call)
    return call.takeError();
  ValueRange stated = op->getOperands().take_back(countShapeOperands(op));
  SmallVector<Shape> shapes;
  for (auto [number, type] : llvm::enumerate(op->getResultTypes())) {
    const Array &array = call->results[number];
    Shape shape = call->batch;
    shape.append(array.shape);
    // The program's own spelling is the one that its other ops expect.
    std::optional<Shape> own =
        number < stated.size() ? known.lookupAll(stated[number]) : std::nullopt;
    for (auto [i, size] : llvm::enumerate(shape)) {
      Size wanted = own && own->size() == shape.size() ? (*own)[i] : size;
      if (!cast<ShapedType>(type).isDynamicDim(i))
        wanted = cast<ShapedType>(type).getDimSize(i);
      if (array.isComputed)
        requirements.equal(op, size, wanted,
                           "the size that it states for result " +
                               Twine(number));
      requirements.nonNegative(op, wanted);
      size = wanted;
    }
    shapes.push_back(shape);
  }
  return shapes;
}

} // namespace plait::stablehlo
