// Checks the table of attributes and types: that each list fits its entry, and
// that the references between entries form neither a cycle nor a huge tree.

#include "StableHLO/Import/BytecodeCheck.h"
#include "StableHLO/Import/BytecodeCodes.h"
#include "StableHLO/Import/Extent.h"
#include "StableHLO/Import/TextCheck.h"

using namespace llvm;

namespace plait::stablehlo {
namespace {

enum Kind { kAttribute, kType };

/// An entry's fields up to its last reference or list: `A` is an attribute, `O`
/// an optional one, `T` a type and `n` a number. `[` makes a list of the next
/// field, and `{` a list of pairs of it. A code without a layout is refused.
using Layout = std::optional<StringRef>;

// clang-format off
Layout layoutOf(codes::BuiltinAttribute code) {
  using enum codes::BuiltinAttribute;
  switch (code) {
  case String: case Unit: case UnknownLoc: return "";
  case Array: case FusedLoc: return "[A";
  case Dictionary: return "{A";
  case TypedString: return "nT";
  case FlatSymbolRef: case FileLineColLoc: return "A";
  case SymbolRef: return "A[A";
  case Type: case Integer: case Float: case DenseArray: case DenseElements:
    return "T";
  case CallSiteLoc: case NameLoc: return "AA";
  case FusedLocWithMetadata: return "[AA";
  case FileLineColRange: return "A[n";
  }
  return std::nullopt;
}

Layout layoutOf(codes::BuiltinType code) {
  using enum codes::BuiltinType;
  switch (code) {
  case Integer: case Index: case BF16: case F16: case F32: case F64: case None:
    return "";
  case Function: return "[T[T";
  case Complex: case UnrankedTensor: return "T";
  case Tensor: return "[nT";
  case EncodedTensor: return "A[nT";
  case Tuple: return "[T";
  }
  return codes::isNarrowFloat(to_underlying(code)) ? Layout("") : std::nullopt;
}

Layout layoutOf(codes::QuantType code) {
  using enum codes::QuantType;
  switch (code) {
  case Uniform: return "nTT";
  case UniformPerAxis: return "nTTnnn[n[n";
  }
  return std::nullopt;
}

// The readers of VHLO and Shardy themselves refuse or skip an unknown code.

Layout layoutOf(codes::VhloAttribute code) {
  using enum codes::VhloAttribute;
  switch (code) {
  case Boolean: case ComparisonDirection: case ComparisonType: case ApiVersion:
  case FftType: case Precision: case RngAlgorithm: case RngDistribution:
  case String: case Transpose: case Bounds: case SubAxis:
  case Alias: case AccuracyMode: case Accuracy:
    return "";
  case Array: return "[A";
  case Dictionary: return "{A";
  case Float: case Integer: case Tensor: case Type: return "T";
  case AxisRef: return "A[A";
  case MeshGroups: return "AA";
  case MeshAxis: return "A";
  case Mesh: return "AO";
  }
  return "";
}

Layout layoutOf(codes::VhloType code) {
  using enum codes::VhloType;
  switch (code) {
  case Complex: case UnrankedTensor: return "T";
  case Function: return "[T[T";
  case Tensor: case Buffer: return "[nT";
  case EncodedTensor: return "A[nT";
  case Tuple: case Future: return "[T";
  case Quantized: case QuantizedPerAxis: return "nTT";
  }
  return "";
}

Layout layoutOf(codes::ShardyAttribute code) {
  using enum codes::ShardyAttribute;
  switch (code) {
  case MeshAxis: case SubAxis: return "";
  case ManualAxes: case Dimension: case Shardings: case UnreducedShardings:
    return "[A";
  case Mesh: return "[A[n";
  case Axis: return "nO";
  case Sharding: return "A[A[A";
  case UnreducedSharding: return "A[A[A[A";
  }
  return "";
}
// clang-format on

Layout layoutOf(StringRef dialect, Kind kind, uint64_t code) {
  bool isType = kind == kType;
  if (dialect == "builtin")
    return isType ? layoutOf(codes::BuiltinType{code})
                  : layoutOf(codes::BuiltinAttribute{code});
  if (dialect == "vhlo")
    return isType ? layoutOf(codes::VhloType{code})
                  : layoutOf(codes::VhloAttribute{code});
  if (dialect == "sdy")
    return isType ? Layout("") : layoutOf(codes::ShardyAttribute{code});
  if (dialect == "quant" && isType)
    return layoutOf(codes::QuantType{code});
  return std::nullopt;
}

class EntryChecker {
public:
  void readTable(BytecodeCursor sizes, BytecodeCursor contents,
                 ArrayRef<StringRef> dialects) {
    std::array<uint64_t, 2> counts = {sizes.count(), sizes.count()};
    for (auto [list, count] : zip(entries, counts))
      while (sizes && list.size() < count) {
        uint64_t dialect = sizes.number(), group = sizes.number();
        sizes.isIndex(dialect, dialects.size(), "dialect");
        sizes.require(group <= count - list.size(),
                      "it has more attributes or types than it says");
        for (; sizes && group != 0; --group) {
          auto [size, isBinary] = sizes.flagged();
          list.push_back({dialects[dialect], contents.take(size), isBinary});
        }
      }
  }

  void measureAll() {
    for (Kind kind : {kAttribute, kType})
      for (Entry &entry : entries[kind])
        measure(entry, kind, 0);
  }

private:
  struct Entry {
    StringRef dialect;
    BytecodeCursor bytes;
    bool isBinary;
    enum { Unseen, Open, Measured } state = Unseen;
    Extent extent = {};
  };

  static StringRef readLayout(Entry &entry, Kind kind) {
    // That dialect's attributes are skipped whole.
    if (entry.dialect == "sparse_tensor")
      return "";
    uint64_t code = entry.bytes.number();
    Layout layout = layoutOf(entry.dialect, kind, code);
    if (!layout)
      entry.bytes.refuse(formatv(
          "the StableHLO bytecode has {0} with code {1} of the dialect '{2}'; "
          "it is damaged, or that is not supported yet",
          kind == kType ? "a type" : "an attribute", code, entry.dialect));
    return layout.value_or("");
  }

  void readField(Entry &entry, char field, uint64_t depth) {
    auto [index, isReference] =
        field == 'O' ? entry.bytes.flagged()
                     : std::pair(entry.bytes.number(), field != 'n');
    Kind kind = field == 'T' ? kType : kAttribute;
    if (!isReference ||
        !entry.bytes.isIndex(index, entries[kind].size(),
                             kind == kType ? "type" : "attribute"))
      return;
    Entry &part = entries[kind][index];
    measure(part, kind, depth + 1);
    entry.extent.include(part.extent, 1);
  }

  void measure(Entry &entry, Kind kind, uint64_t depth) {
    BytecodeCursor &in = entry.bytes;
    if (auto excess = Extent{.depth = depth}.findExcess())
      in.refuse(*excess);
    if (!in.require(entry.state != Entry::Open,
                    "an attribute or a type contains itself") ||
        entry.state == Entry::Measured)
      return;
    if (!entry.isBinary) {
      if (std::optional<TextProblem> problem = checkText(in.rest()))
        in.refuse(problem->message);
      entry.state = Entry::Measured;
      return;
    }

    entry.state = Entry::Open;
    for (StringRef fields = readLayout(entry, kind); !fields.empty();
         fields = fields.drop_front()) {
      uint64_t count = fields.consume_front("[")   ? in.count()
                       : fields.consume_front("{") ? 2 * in.count()
                                                   : 1;
      for (; in && count != 0; --count)
        readField(entry, fields.front(), depth);
    }
    entry.state = Entry::Measured;
    if (std::optional<std::string> excess = entry.extent.findExcess())
      in.refuse(*excess);
  }

  std::array<std::vector<Entry>, 2> entries;
};

} // namespace

void checkBytecodeEntries(BytecodeCursor sizes, BytecodeCursor contents,
                          ArrayRef<StringRef> dialects) {
  EntryChecker checker;
  checker.readTable(sizes, contents, dialects);
  checker.measureAll();
}

} // namespace plait::stablehlo
