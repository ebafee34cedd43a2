#include "Executor/FileWriter.h"

#include "Executor/IR/Executor.h"
#include "Executor/LargeBuffer.h"
#include "Executor/Native/Processor.h"
#include "Executor/Signature.h"
#include "StableHLO/IR/SourceLines.h"
#include "StableHLO/Shapes/CustomCalls.h"
#include "format/CallingConvention.h"
#include "format/File.h"
#include "llvm/Support/xxhash.h"

using namespace mlir;

namespace plait::executor {
namespace {

template <typename Table>
Table &append(std::vector<std::unique_ptr<Table>> &tables) {
  return *tables.emplace_back(std::make_unique<Table>());
}

uint64_t checksum(ArrayRef<char> bytes) {
  return llvm::xxh3_64bits(StringRef(bytes.data(), bytes.size()));
}

void describeCode(ImageOp image, format::HeaderT &header) {
  Processor processor = Processor::of(image);
  format::VariantT &variant = append(header.variants);
  variant.architecture = processor.architecture();
  variant.cpu = processor.levelName();
  for (StringRef feature : processor.features())
    variant.features.push_back(feature.str());
  for (auto [slot, import] :
       llvm::zip(image.getSlots(),
                 image.getImports().getAsValueRange<StringAttr>())) {
    format::RelocationT &relocation = append(variant.relocations);
    relocation.offset = slot;
    relocation.import_ = import;
    std::string_view module = format::moduleOf(import);
    if (!module.empty() && !llvm::is_contained(header.modules, module))
      header.modules.emplace_back(module);
  }
  for (NamedAttribute function : image.getFunctions()) {
    format::CodeSymbolT &symbol = append(variant.symbols);
    symbol.name = function.getName().str();
    symbol.offset = image.getOffsetOf(symbol.name);
    symbol.size = cast<DenseI64ArrayAttr>(function.getValue())[1];
  }
  for (auto entry : image->getBlock()->getOps<ExportOp>())
    variant.entry_points.push_back(image.getOffsetOf(entry.getFunction()));

  variant.segment = header.segments.size();
  format::SegmentT &segment = append(header.segments);
  segment.name = "code";
  segment.access = format::Access::Code;
  segment.alignment = format::kPageSize;
  segment.size = image.getCode().size();
}

/// All but the segments' offsets and checksums. Data segments come first, as
/// the code numbers them.
format::HeaderT describe(ModuleOp module, ImageOp image) {
  format::HeaderT header;
  header.producer = "Plait " PLAIT_VERSION;
  header.flushes_subnormals = flushesSubnormals(module);
  for (auto entry : module.getOps<ExportOp>()) {
    append(header.functions) = describeSignature(entry);
    for (StringRef target : entry.getTargets().getAsValueRange<StringAttr>())
      if (!llvm::is_contained(header.targets, target))
        header.targets.push_back(target.str());
  }
  for (auto op : module.getOps<KernelOp>()) {
    format::KernelT &kernel = append(header.kernels);
    kernel.name = op.getName();
    kernel.summary = op.getSummary();
    kernel.location = stablehlo::describeLine(op.getLoc());
  }
  for (auto op : module.getOps<SegmentOp>()) {
    format::SegmentT &segment = append(header.segments);
    segment.name = op.getSymName();
    segment.access = format::Access::ReadOnly;
    segment.alignment = op.getAlignment();
    segment.size = op.getSize();
  }
  if (auto calls = module->getAttrOfType<ArrayAttr>(stablehlo::kCustomCalls))
    for (auto call : calls.getAsRange<ArrayAttr>())
      append(header.custom_calls) = describeCustomCall(call);
  describeCode(image, header);
  return header;
}

flatbuffers::DetachedBuffer serialize(const format::HeaderT &header) {
  flatbuffers::FlatBufferBuilder builder;
  // So that the size does not depend on the numbers that are filled in later.
  builder.ForceDefaults(true);
  builder.Finish(format::Header::Pack(builder, &header));
  return builder.Release();
}

/// Writes each byte of `target` once, since segments can be very large.
void fill(MutableArrayRef<char> target, SegmentOp segment) {
  char *end = target.begin();
  SmallVector<char> storage;
  for (auto [offset, data] :
       llvm::zip(segment.getOffsets(),
                 segment.getContents().getAsRange<ElementsAttr>())) {
    std::fill(end, target.begin() + offset, 0);
    end = llvm::copy(bytesIn(data, storage), target.begin() + offset);
  }
  std::fill(end, target.end(), 0);
}

} // namespace

std::unique_ptr<llvm::WritableMemoryBuffer> writeExecutable(ModuleOp module) {
  ImageOp image = *module.getOps<ImageOp>().begin();
  format::HeaderT header = describe(module, image);
  uint64_t size = sizeof(format::Preamble) + serialize(header).size();
  for (auto &segment : header.segments) {
    segment->offset = llvm::alignTo(size, format::kPageSize);
    size = segment->offset + segment->size;
  }
  auto file = allocateLarge(size);
  if (!file) {
    emitError(module.getLoc())
        << "not enough memory for an executable of " << size << " bytes";
    return nullptr;
  }
  MutableArrayRef<char> bytes = file->getBuffer();

  auto data = llvm::to_vector(module.getOps<SegmentOp>());
  char *end = bytes.begin();
  for (auto [number, segment] : llvm::enumerate(header.segments)) {
    MutableArrayRef<char> target = bytes.slice(segment->offset, segment->size);
    std::fill(end, target.begin(), 0);
    end = target.end();
    if (number < data.size())
      fill(target, data[number]);
    else
      llvm::copy(image.getCode(), target.begin());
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
