// Reads a program's text with MLIR's parser, once it is safe to give it that.

#include "StableHLO/Import/OtherFormats.h"
#include "StableHLO/Import/Readers.h"
#include "StableHLO/Import/TextCheck.h"
#include "mlir/Parser/Parser.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/Regex.h"
#include "llvm/Support/SourceMgr.h"

using namespace mlir;

namespace plait::stablehlo {

/// The offset of the first byte that cannot be in UTF-8 text, or the size.
static size_t endOfText(StringRef bytes) {
  StringRef beforeNul = bytes.substr(0, bytes.find('\0'));
  const llvm::UTF8 *cursor = beforeNul.bytes_begin();
  llvm::isLegalUTF8String(&cursor, beforeNul.bytes_end());
  return cursor - bytes.bytes_begin();
}

/// Later versions of MLIR print a large constant of booleans with a byte for
/// each, where this one wants a bit. Spaces keep the columns as they were.
static void packBooleans(std::string &text) {
  constexpr StringLiteral kOpening = "dense<\"0x";
  constexpr size_t kLongestType = 256;
  llvm::Regex type("^\"> *: *tensor<([0-9x]+)xi1>");
  for (size_t at = text.find(kOpening); at != std::string::npos;
       at = text.find(kOpening, at)) {
    at += kOpening.size();
    StringRef rest = StringRef(text).substr(at);
    StringRef digits = rest.take_while(llvm::isHexDigit);
    SmallVector<StringRef> parts;
    if (!type.match(rest.drop_front(digits.size()).take_front(kLongestType),
                    &parts))
      continue;
    uint64_t count = 1;
    for (StringRef size : llvm::split(parts[1], 'x'))
      count *= std::strtoull(size.str().c_str(), nullptr, 10);
    if (count < 2 || digits.size() != 2 * count)
      continue;
    std::vector<uint8_t> bits(llvm::divideCeil(count, 8));
    for (auto [number, byte] : llvm::enumerate(llvm::fromHex(digits)))
      bits[number / 8] |= (byte != 0) << number % 8;
    std::string packed = llvm::toHex(bits) + '"';
    packed.resize(digits.size() + 1, ' ');
    text.replace(at, packed.size(), packed);
  }
}

OwningOpRef<ModuleOp> readText(llvm::MemoryBufferRef program,
                               MLIRContext *context) {
  StringRef text = program.getBuffer();
  if (size_t end = endOfText(text); end != text.size()) {
    emitError(locationOf(program, context))
        << "the program is not a serialized jax.export, portable StableHLO "
           "bytecode or UTF-8 text: it has the byte 0x"
        << llvm::toHex(text.substr(end, 1)) << " at offset " << end;
    return nullptr;
  }
  constexpr StringLiteral kByteOrderMark = "\xEF\xBB\xBF";
  text.consume_front(kByteOrderMark);

  // The lexer needs a NUL after the text, hence the copy.
  std::string copy = text.str();
  packBooleans(copy);
  llvm::SourceMgr sources;
  sources.AddNewSourceBuffer(
      llvm::MemoryBuffer::getMemBuffer(copy, program.getBufferIdentifier()),
      SMLoc());
  if (std::optional<TextProblem> problem = checkText(copy)) {
    auto [line, column] =
        sources.getLineAndColumn(SMLoc::getFromPointer(&copy[problem->offset]));
    emitError(FileLineColLoc::get(context, program.getBufferIdentifier(), line,
                                  column),
              problem->message);
    return nullptr;
  }
  OwningOpRef<ModuleOp> module = parseSourceFile<ModuleOp>(
      sources, ParserConfig(context, /*verifyAfterParse=*/false));
  if (auto advice = module ? std::nullopt : explainOtherText(text))
    emitError(locationOf(program, context), *advice);
  return module;
}

} // namespace plait::stablehlo
