#include "Executor/FileWriter.h"

#include "Executor/Contents.h"
#include "Executor/LargeBuffer.h"
#include "format/File.h"
#include "llvm/Support/xxhash.h"

using namespace mlir;

namespace plait::executor {
namespace {

uint64_t checksum(ArrayRef<char> bytes) {
  return llvm::xxh3_64bits(StringRef(bytes.data(), bytes.size()));
}

flatbuffers::DetachedBuffer serialize(const format::HeaderT &header) {
  flatbuffers::FlatBufferBuilder builder;
  // So that the size does not depend on the numbers that are filled in later.
  builder.ForceDefaults(true);
  builder.Finish(format::Header::Pack(builder, &header));
  return builder.Release();
}

} // namespace

std::unique_ptr<llvm::WritableMemoryBuffer>
writeExecutable(ArrayRef<Unit> units) {
  FailureOr<Contents> contents = gather(units);
  if (failed(contents))
    return nullptr;
  format::HeaderT &header = contents->header;
  uint64_t size = sizeof(format::Preamble) + serialize(header).size();
  for (auto [segment, fill] : llvm::zip(header.segments, contents->fillers)) {
    if (!fill)
      continue;
    segment->offset = llvm::alignTo(size, format::kPageSize);
    size = segment->offset + segment->size;
  }
  auto file = allocateLarge(size);
  if (!file) {
    emitError(units.front().module->getLoc())
        << "not enough memory for an executable of " << size << " bytes";
    return nullptr;
  }
  MutableArrayRef<char> bytes = file->getBuffer();

  char *end = bytes.begin();
  for (auto [segment, fill] : llvm::zip(header.segments, contents->fillers)) {
    if (!fill)
      continue;
    MutableArrayRef<char> target = bytes.slice(segment->offset, segment->size);
    std::fill(end, target.begin(), 0);
    end = target.end();
    fill(target);
    segment->checksum = checksum(target);
  }

  flatbuffers::DetachedBuffer encoded = serialize(header);
  MutableArrayRef<char> place =
      bytes.slice(sizeof(format::Preamble), encoded.size());
  std::memcpy(place.data(), encoded.data(), encoded.size());
  format::Preamble preamble = {format::kMagic, format::kVersion,
                               static_cast<uint32_t>(place.size()),
                               checksum(place), size};
  std::memcpy(bytes.data(), &preamble, sizeof(preamble));
  return file;
}

} // namespace plait::executor
