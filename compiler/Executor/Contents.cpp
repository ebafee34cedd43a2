#include "Executor/Contents.h"

#include "Executor/Meshes.h"
#include "Executor/Native/Processor.h"
#include "Executor/Signature.h"
#include "Executor/Tables.h"
#include "StableHLO/IR/CustomCalls.h"
#include "format/CallingConvention.h"
#include "format/File.h"
#include "llvm/Support/Endian.h"

using namespace mlir;

namespace plait::executor {
namespace {

using format::Access;
using Bytes = MutableArrayRef<char>;

void include(std::vector<std::string> &list, StringRef item) {
  if (!llvm::is_contained(list, item))
    list.push_back(item.str());
}

/// Writes each byte of `target` once, since segments can be very large.
void fill(Bytes target, ArrayRef<int64_t> offsets,
          ArrayRef<Attribute> contents) {
  char *end = target.begin();
  SmallVector<char> storage;
  for (auto [offset, data] : llvm::zip(offsets, contents)) {
    std::fill(end, target.begin() + offset, 0);
    end = llvm::copy(bytesIn(cast<ElementsAttr>(data), storage),
                     target.begin() + offset);
  }
  std::fill(end, target.end(), 0);
}

/// What namesakes must agree on.
std::vector<std::pair<Type, int64_t>> kindsOf(ExportOp entry) {
  FunctionType type = entry.getSignature();
  std::vector<std::pair<Type, int64_t>> kinds = {
      {nullptr, type.getNumInputs()}};
  for (Type tensor :
       llvm::concat<const Type>(type.getInputs(), type.getResults()))
    kinds.emplace_back(getElementTypeOrSelf(tensor),
                       cast<ShapedType>(tensor).getRank());
  return kinds;
}

/// Why two functions cannot share a name. Empty if they can.
StringRef findClash(ExportOp a, ExportOp b) {
  if (a.getSignature().getInputs() == b.getSignature().getInputs())
    return "take the same shapes";
  if (kindsOf(a) != kindsOf(b))
    return "differ in more than sizes";
  return areSpreadAlike(a, b) ? "" : "differ in their meshes or shardings";
}

class Gatherer {
public:
  FailureOr<Contents> run(ArrayRef<Unit> units);

private:
  uint32_t addSegment(const Twine &name, Access access, uint64_t size,
                      std::function<void(Bytes)> filler);
  uint32_t addBytes(const Twine &name, Access access, StringRef bytes);
  uint32_t addText(const Twine &name, Access access, StringRef text);
  LogicalResult addFunction(ExportOp entry);
  LogicalResult addState(StateOp op, format::FunctionT &function);
  uint64_t addImage(ImageOp image, unsigned number);
  void addDevice(ExportOp entry, DeviceCodeOp code, format::BodyT &body);
  void addScript(ScriptOp op, ImageOp image, uint64_t start,
                 format::BodyT &body);
  uint32_t addShared(const Twine &name, Access access, ElementsAttr data);
  void addBody(const Unit &unit, ExportOp entry, unsigned function,
               ImageOp image, uint64_t start);
  void addLists(ModuleOp module);
  LogicalResult add(const Unit &unit);

  Contents contents;
  format::HeaderT &header = contents.header;
  std::vector<SignatureWriter> signatures;
  SmallVector<ExportOp> entries;
  SmallVector<StateOp> states;
  /// For each variant, its units' images one after another.
  std::vector<std::string> images;
  SmallVector<std::pair<ArrayRef<char>, uint32_t>> shared;
};

uint32_t Gatherer::addSegment(const Twine &name, Access access, uint64_t size,
                              std::function<void(Bytes)> filler) {
  format::SegmentT &segment = append(header.segments);
  segment.name = name.str();
  segment.access = access;
  segment.alignment =
      access == Access::Code ? format::kPageSize : format::kScratchAlignment;
  segment.size = size;
  contents.fillers.push_back(std::move(filler));
  return header.segments.size() - 1;
}

/// `bytes` must last until the file is written.
uint32_t Gatherer::addBytes(const Twine &name, Access access, StringRef bytes) {
  return addSegment(name, access, bytes.size(), [bytes](Bytes target) {
    llvm::copy(bytes, target.begin());
  });
}

/// With the zero that ends it.
uint32_t Gatherer::addText(const Twine &name, Access access, StringRef text) {
  return addSegment(name, access, text.size() + 1, [text](Bytes target) {
    *llvm::copy(text, target.begin()) = 0;
  });
}

LogicalResult Gatherer::addState(StateOp op, format::FunctionT &function) {
  auto *known = std::ranges::find(states, op.getName(), &StateOp::getName);
  function.states.push_back(known - states.begin());
  if (known != states.end()) {
    if (known->getTensor() == op.getTensor())
      return success();
    return emitError(op.getLoc())
           << "the state " << op.getName() << " is " << op.getTensor() << " in "
           << function.name << ", but " << known->getTensor()
           << " in an earlier function";
  }
  states.push_back(op);
  auto type = cast<ShapedType>(op.getTensor());
  format::StateT &state = append(header.states);
  state.name = op.getName();
  state.type = encode(type.getElementType());
  state.shape = type.getShape();
  Attribute value = op.getValueAttr();
  uint64_t size = bytesOf(type).constantTerm();
  state.segment =
      value ? addSegment(state.name, Access::Mutable, size,
                         [value](Bytes target) { fill(target, {0}, value); })
            : addSegment(state.name, Access::Uninitialized, size, nullptr);
  return success();
}

LogicalResult Gatherer::addFunction(ExportOp entry) {
  for (ExportOp other : entries)
    if (other.getName() == entry.getName())
      if (StringRef clash = findClash(other, entry); !clash.empty())
        return emitError(entry.getLoc())
               << "two functions are named " << entry.getName() << ", and "
               << clash << "; give them different names";
  entries.push_back(entry);
  format::FunctionT &function = append(header.functions);
  signatures.emplace_back(entry, function);
  describeMesh(entry, function);
  if (function.mesh && function.mesh->needs_mpi)
    include(header.modules, "mpi");
  return success(
      llvm::all_of(entry->getBlock()->getOps<StateOp>(), [&](StateOp op) {
        return succeeded(addState(op, function));
      }));
}

/// Adds it to the variant of this number, and returns where it starts.
uint64_t Gatherer::addImage(ImageOp image, unsigned number) {
  Processor processor = Processor::of(image);
  if (number == header.variants.size()) {
    append(header.variants).architecture = processor.architecture();
    header.variants.back()->cpu = processor.levelName();
    images.emplace_back();
  }
  format::VariantT &variant = *header.variants[number];
  for (StringRef feature : processor.features())
    include(variant.features, feature);

  // AArch64 addresses data by its page.
  std::string &code = images[number];
  uint64_t start = llvm::alignTo(code.size(), format::kPageSize);
  code.resize(start);
  code.append(image.getCode().begin(), image.getCode().end());
  for (auto [slot, import] :
       llvm::zip(image.getSlots(),
                 image.getImports().getAsValueRange<StringAttr>())) {
    format::RelocationT &relocation = append(variant.relocations);
    relocation.offset = start + slot;
    relocation.import_ = import;
    if (char *address = &code[relocation.offset]; import.empty())
      llvm::support::endian::write64le(
          address, llvm::support::endian::read64le(address) + start);
    if (std::string_view module = format::moduleOf(import); !module.empty())
      include(header.modules, module);
  }
  for (NamedAttribute function : image.getFunctions()) {
    format::CodeSymbolT &symbol = append(variant.symbols);
    symbol.name = function.getName().str();
    symbol.offset = start + image.getOffsetOf(symbol.name);
    symbol.size = cast<DenseI64ArrayAttr>(function.getValue())[1];
  }
  return start;
}

void Gatherer::addDevice(ExportOp entry, DeviceCodeOp code,
                         format::BodyT &body) {
  include(header.modules, code.getModule());
  // Both modules use the same memory, and only one has code to load.
  if (body.device && code.getCode().empty())
    return;
  body.device = std::make_unique<format::DeviceWorkT>();
  format::DeviceWorkT &device = *body.device;
  device.module_ = code.getModule();
  for (StringRef name : code.getKernels().getAsValueRange<StringAttr>())
    device.kernels.emplace_back(name);
  device.segment = addText("device_code", Access::DeviceCode, code.getCode());
  auto nodeOf = [&](SizeAttr bytes) {
    return signatures[body.function].node(bytes ? bytes.getValue() : 0);
  };
  device.scratch = nodeOf(entry.getDeviceScratchAttr());
  device.pinned_scratch = nodeOf(entry.getPinnedScratchAttr());
  llvm::append_range(device.uploaded,
                     entry.getUploaded().value_or(ArrayRef<int64_t>()));
  llvm::append_range(device.buffers,
                     entry.getOnDevice().value_or(ArrayRef<int64_t>()));
  device.replays =
      entry.getLaunches() && entry->getBlock()->getOps<NetworkOp>().empty();
}

void Gatherer::addScript(ScriptOp op, ImageOp image, uint64_t start,
                         format::BodyT &body) {
  include(header.modules, "lua");
  body.script = std::make_unique<format::ScriptT>();
  body.script->segment = addText("script", Access::Lua, op.getText());
  body.script->stack_bytes = op.getStack();
  for (auto kernel : op->getBlock()->getOps<KernelOp>())
    body.script->kernels.push_back(start + image.getOffsetOf(kernel.getName()));
}

/// Each processor's variant has the same networks.
uint32_t Gatherer::addShared(const Twine &name, Access access,
                             ElementsAttr data) {
  ArrayRef<char> bytes = cast<DenseResourceElementsAttr>(data).getData();
  for (auto [earlier, segment] : shared)
    if (earlier == bytes)
      return segment;
  uint32_t segment = addBytes(name, access, {bytes.data(), bytes.size()});
  return shared.emplace_back(bytes, segment).second;
}

/// Adds what a unit's code refers to by number.
void Gatherer::addLists(ModuleOp module) {
  for (auto op : module.getOps<NetworkOp>()) {
    format::NetworkT &network = append(header.networks) = describeNetwork(op);
    network.segment = addShared("network", Access::Network, op.getOnnx());
    if (ElementsAttr engine = op.getEngineAttr())
      network.engine = addShared("engine", Access::Engine, engine);
  }
  for (auto op : module.getOps<KernelOp>())
    append(header.kernels) = describeKernel(op);
  if (auto calls = module->getAttrOfType<ArrayAttr>(stablehlo::kCustomCalls))
    for (auto call : calls.getAsRange<ArrayAttr>())
      append(header.custom_calls) = describeCustomCall(call);
  for (auto op : module.getOps<ClusterOp>()) {
    format::ClusterT &cluster = append(header.clusters);
    cluster.producer = op.getProducer();
    cluster.metadata = op.getMetadata();
    cluster.segment = addBytes("ir", Access::IR, op.getIr());
  }
}

/// `start` is that of `image`. The unit's lists must not have been added yet.
void Gatherer::addBody(const Unit &unit, ExportOp entry, unsigned function,
                       ImageOp image, uint64_t start) {
  ModuleOp module = unit.module;
  format::BodyT &body = append(header.variants[unit.variant]->bodies);
  body.function = function;
  for (auto script : module.getOps<ScriptOp>())
    if (script.getFunction() == entry.getFunction())
      addScript(script, image, start, body);
  body.offset =
      start + (body.script ? 0 : image.getOffsetOf(entry.getFunction()));
  body.scratch = signatures[function].addScratch(entry);
  for (auto [symbol, value] : unit.fixed)
    body.fixed.emplace_back(symbol, value);
  for (auto code : module.getOps<DeviceCodeOp>())
    addDevice(entry, code, body);
  for (size_t number : llvm::seq(llvm::range_size(module.getOps<NetworkOp>())))
    body.networks.push_back(header.networks.size() + number);
  body.groups = describeGroups(entry);
  body.first_kernel = header.kernels.size();
  body.first_custom_call = header.custom_calls.size();
  body.first_cluster = header.clusters.size();
}

LogicalResult Gatherer::add(const Unit &unit) {
  ModuleOp module = unit.module;
  ImageOp image = *module.getOps<ImageOp>().begin();
  uint64_t start = addImage(image, unit.variant);
  unsigned function = unit.function;
  for (auto entry : module.getOps<ExportOp>()) {
    if (function == entries.size() && failed(addFunction(entry)))
      return failure();
    for (StringRef target : entry.getTargets().getAsValueRange<StringAttr>())
      include(header.targets, target);
    addBody(unit, entry, function++, image, start);
  }
  addLists(module);
  return success();
}

FailureOr<Contents> Gatherer::run(ArrayRef<Unit> units) {
  ModuleOp last = units.back().module;
  header.producer = "Plait " PLAIT_VERSION;
  header.flushes_subnormals = flushesSubnormals(last);
  // These come first, as the code numbers them.
  for (auto op : last.getOps<SegmentOp>())
    addSegment(op.getSymName(),
               op.getOnDevice() ? Access::DeviceData : Access::ReadOnly,
               op.getSize(), [op](Bytes target) mutable {
                 fill(target, op.getOffsets(), op.getContents().getValue());
               });
  for (const Unit &unit : units)
    if (failed(add(unit)))
      return failure();
  for (auto [variant, image] : llvm::zip(header.variants, images)) {
    // A body for fixed sizes comes before the general one.
    std::ranges::sort(variant->bodies, {}, [](const auto &body) {
      return std::pair(body->fixed.empty(), body->offset);
    });
    variant->segment =
        addSegment("code", Access::Code, image.size(), [image](Bytes target) {
          llvm::copy(image, target.begin());
        });
  }
  return std::move(contents);
}

} // namespace

FailureOr<Contents> gather(ArrayRef<Unit> units) {
  return Gatherer().run(units);
}

} // namespace plait::executor
