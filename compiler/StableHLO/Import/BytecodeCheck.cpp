#include "StableHLO/Import/BytecodeCheck.h"

#include "mlir/Bytecode/Encoding.h"

#include <map>

using namespace llvm;
using namespace mlir::bytecode;

namespace plait::stablehlo {

/// The sizes come first, and run backwards. Each string ends in a NUL.
static std::vector<StringRef> readStrings(BytecodeCursor in) {
  StringRef data = in.rest();
  std::vector<StringRef> strings(in.count());
  for (StringRef &string : reverse(strings)) {
    uint64_t size = in.number();
    if (!in.require(size >= 1 && size <= data.size(),
                    "a string has " + Twine(size) + " bytes"))
      break;
    string = data.take_back(size).drop_back();
    data = data.drop_back(size);
  }
  return strings;
}

static std::vector<StringRef>
readDialects(BytecodeCursor in, ArrayRef<StringRef> strings, uint64_t version) {
  std::vector<StringRef> dialects(in.count());
  for (StringRef &dialect : dialects) {
    auto [name, hasVersion] = version < kDialectVersioning
                                  ? std::pair(in.number(), false)
                                  : in.flagged();
    if (!in.isIndex(name, strings.size(), "string"))
      break;
    dialect = strings[name];
    if (hasVersion && in.require(in.byte() == Section::kDialectVersions,
                                 "a dialect has no version"))
      in.section();
  }
  // The number of ops' names.
  if (version >= kElideUnknownBlockArgLocation)
    in.count();
  return dialects;
}

std::optional<std::string> checkBytecode(StringRef bytes) {
  std::string problem;
  BytecodeCursor file(bytes, problem);
  file.require(file.take(kBytecodeMagic.size()).rest() == kBytecodeMagic,
               "it has no magic number");
  uint64_t version = file.number();
  if (version > kVersion)
    file.refuse("the program has version " + Twine(version) +
                " of MLIR's bytecode; Plait reads up to " + Twine(kVersion));
  // The name of its producer.
  file.take(file.rest().split('\0').first.size() + 1);

  std::map<uint8_t, BytecodeCursor> sections;
  while (!file.empty()) {
    // Only resources are ever aligned, which the top bit would say.
    uint8_t kind = file.byte();
    file.isIndex(kind, Section::kNumSections, "section");
    sections.try_emplace(kind, file.section());
  }
  auto section = [&](Section::ID kind) {
    return sections.try_emplace(kind, "", problem).first->second;
  };

  // An empty list of resources takes one byte.
  file.require(section(Section::kResourceOffset).rest().size() <= 1,
               "it has resources, which portable StableHLO never has");
  if (BytecodeCursor properties = section(Section::kProperties);
      !properties.empty())
    properties.count();
  std::vector<StringRef> strings = readStrings(section(Section::kString));
  checkBytecodeEntries(
      section(Section::kAttrTypeOffset), section(Section::kAttrType),
      readDialects(section(Section::kDialect), strings, version));
  checkBytecodeOps(section(Section::kIR), version);
  return file ? std::nullopt : std::optional(problem);
}

} // namespace plait::stablehlo
