// Checks the table of attributes and types: that each list fits its entry, and
// that the references between entries form neither a cycle nor a huge tree.

#include "StableHLO/Import/BytecodeCheck.h"
#include "StableHLO/Import/Extent.h"
#include "StableHLO/Import/TextCheck.h"

#include <map>

using namespace llvm;

namespace plait::stablehlo {
namespace {

enum Kind { kAttribute, kType };

/// For each code of a dialect, its fields up to the last reference or list: `A`
/// is an attribute, `O` an optional one, `T` a type and `n` a number. `[` makes
/// a list of the next field, and `{` a list of pairs of it.
using Layouts = std::map<uint64_t, StringRef>;

// clang-format off
const std::array<Layouts, 2> kBuiltin = {{
    {{0, "[A"}, {1, "{A"}, {2, ""}, {3, "nT"}, {4, "A"}, {5, "A[A"}, {6, "T"},
     {7, ""}, {8, "T"}, {9, "T"}, {10, "AA"}, {11, "A"}, {12, "[A"},
     {13, "[AA"}, {14, "AA"}, {15, ""}, {17, "T"}, {18, "T"}, {22, "A[n"}},
    {{0, ""}, {1, ""}, {2, "[T[T"}, {3, ""}, {4, ""}, {5, ""}, {6, ""},
     {9, "T"}, {12, ""}, {13, "[nT"}, {14, "A[nT"}, {15, "[T"}, {18, "T"},
     {21, ""}, {22, ""}, {23, ""}, {24, ""}, {25, ""}, {26, ""}, {27, ""},
     {28, ""}, {29, ""}, {30, ""}, {31, ""}, {32, ""}}}};
const std::array<Layouts, 2> kQuant = {{
    {},
    {{4, "nTT"}, {5, "nTTnnn[n[n"}}}};
/// The codes that are left out refer to nothing, or VhloEncoding refuses them.
const std::array<Layouts, 2> kVhlo = {{
    {{1, "[A"}, {6, "{A"}, {8, "T"}, {9, "T"}, {15, "T"}, {17, "T"}, {22, "A[A"},
     {23, "AA"}, {24, "A"}, {25, "AO"}},
    {{1, "T"}, {8, "[T[T"}, {20, "[nT"}, {21, "A[nT"}, {23, "[T"}, {24, "nTT"},
     {25, "T"}, {30, "nTT"}, {41, "[nT"}, {42, "[T"}}}};
/// The codes that are left out refer to nothing, or are skipped.
const std::array<Layouts, 2> kShardy = {{
    {{0, "[A"}, {2, "[A[n"}, {4, "nO"}, {5, "[A"}, {6, "A[A[A"}, {7, "[A"},
     {15, "A[A[A[A"}, {16, "[A"}},
    {}}};
// clang-format on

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

  static StringRef layoutOf(Entry &entry, Kind kind) {
    // Its attributes are skipped whole.
    if (entry.dialect == "sparse_tensor")
      return "";
    uint64_t code = entry.bytes.number();
    for (auto [dialect, layouts] : {std::pair("builtin", &kBuiltin),
                                    {"quant", &kQuant},
                                    {"sdy", &kShardy},
                                    {"vhlo", &kVhlo}})
      if (entry.dialect == dialect && (*layouts)[kind].contains(code))
        return (*layouts)[kind].at(code);
    if (entry.dialect != "vhlo" && entry.dialect != "sdy")
      entry.bytes.refuse(formatv(
          "the StableHLO bytecode has {0} with code {1} of the dialect '{2}'; "
          "it is damaged, or that is not supported yet",
          kind == kType ? "a type" : "an attribute", code, entry.dialect));
    return "";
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
    for (StringRef fields = layoutOf(entry, kind); !fields.empty();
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
