// JITLink does the work, as if the image were at address zero. It reaches every
// absolute address through a 64-bit slot, so those slots are all that the
// loader has to fill in.

#include "Executor/Native/Linker.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ExecutionEngine/JITLink/JITLink.h"
#include "llvm/ExecutionEngine/JITLink/aarch64.h"
#include "llvm/ExecutionEngine/JITLink/x86_64.h"

using namespace llvm;
using namespace llvm::jitlink;

namespace plait::executor {
namespace {

/// Out of reach of a 32-bit displacement, so that imports keep their slots.
constexpr uint64_t kImportAddress = uint64_t(1) << 40;

/// JITLink leaves the bytes where they are written; nothing is to be made
/// executable or freed.
struct KeptAllocation : JITLinkMemoryManager::InFlightAlloc {
  void finalize(OnFinalizedFunction done) override {
    done(JITLinkMemoryManager::FinalizedAlloc());
  }
  void abandon(OnAbandonedFunction done) override { done(Error::success()); }
};

struct Linker : JITLinkMemoryManager {
  void allocate(const JITLinkDylib *, LinkGraph &graph,
                OnAllocatedFunction done) override {
    BasicLayout layout(graph);
    for (auto &[group, segment] : layout.segments()) {
      size = alignTo(size, segment.Alignment);
      std::vector<char> &bytes = pieces[size];
      bytes.resize(segment.ContentSize + segment.ZeroFillSize);
      segment.Addr = orc::ExecutorAddr(size);
      segment.WorkingMem = bytes.data();
      size += bytes.size() + 1; // Even an empty piece has an offset of its own.
    }
    if (Error error = layout.apply())
      return done(std::move(error));
    done(std::make_unique<KeptAllocation>());
  }

  void deallocate(std::vector<FinalizedAlloc>,
                  OnDeallocatedFunction done) override {
    done(Error::success());
  }

  Image image;
  std::map<uint64_t, std::vector<char>> pieces;
  /// JITLink takes address zero for "unresolved".
  uint64_t size = 1;
  /// Symbols are looked up only once every object has its addresses.
  std::vector<unique_function<void()>> lookups;
  std::string errors;
};

/// JITLink orders its slots and stubs by where they lie in memory, unless they
/// have addresses. With these, a program always gives the same file.
Error orderTables(LinkGraph &graph) {
  auto nameOf = [](Block *entry) {
    Symbol *target = &entry->edges().begin()->getTarget();
    while (!target->hasName())
      target = &target->getBlock().edges().begin()->getTarget();
    return *target->getName();
  };
  for (Section &section : graph.sections()) {
    if (!section.getName().starts_with("$__"))
      continue;
    auto entries = filter_to_vector(
        section.blocks(), [](Block *block) { return !block->edges_empty(); });
    std::ranges::sort(entries, {}, nameOf);
    for (auto [number, entry] : enumerate(entries))
      entry->setAddress(orc::ExecutorAddr(number * entry->getSize()));
  }
  return Error::success();
}

struct ObjectContext : JITLinkContext {
  explicit ObjectContext(Linker &linker)
      : JITLinkContext(nullptr), linker(linker) {}

  JITLinkMemoryManager &getMemoryManager() override { return linker; }
  void notifyFailed(Error error) override {
    linker.errors += toString(std::move(error));
  }
  void notifyFinalized(JITLinkMemoryManager::FinalizedAlloc) override {}

  Error notifyResolved(LinkGraph &graph) override {
    for (Symbol *symbol : graph.defined_symbols())
      if (symbol->hasName() && symbol->isCallable())
        linker.image.functions[(*symbol->getName()).str()] = {
            static_cast<int64_t>(symbol->getAddress().getValue()),
            static_cast<int64_t>(symbol->getSize())};
    return Error::success();
  }

  void lookup(const LookupMap &names,
              std::unique_ptr<JITLinkAsyncLookupContinuation> next) override {
    linker.lookups.emplace_back(
        [&image = linker.image, names, next = std::move(next)] {
          AsyncLookupResult found;
          for (const auto &[name, flags] : names) {
            auto function = image.functions.find((*name).str());
            found[name] = {orc::ExecutorAddr(function == image.functions.end()
                                                 ? kImportAddress
                                                 : function->second.offset),
                           JITSymbolFlags::Exported};
          }
          next->run(std::move(found));
        });
  }

  Error modifyPassConfig(LinkGraph &, PassConfiguration &passes) override {
    passes.PostPrunePasses.emplace_back(orderTables);
    passes.PostFixupPasses.emplace_back([this](LinkGraph &graph) {
      Edge::Kind pointer = graph.getTargetTriple().isAArch64()
                               ? Edge::Kind{aarch64::Pointer64}
                               : Edge::Kind{x86_64::Pointer64};
      for (Block *block : graph.blocks())
        for (Edge &edge : block->edges())
          if (edge.getKind() == pointer) {
            Symbol &target = edge.getTarget();
            bool isImport = target.getAddress().getValue() == kImportAddress;
            auto slot =
                static_cast<int64_t>(block->getFixupAddress(edge).getValue());
            linker.image.slots[slot] = isImport ? *target.getName() : "";
          }
      return Error::success();
    });
    return Error::success();
  }

  Linker &linker;
};

} // namespace

Expected<Image> linkImage(ArrayRef<SmallString<0>> objects) {
  auto names = std::make_shared<orc::SymbolStringPool>();
  Linker linker;
  for (const SmallString<0> &object : objects) {
    auto graph =
        createLinkGraphFromObject(MemoryBufferRef(object, "kernels"), names);
    if (!graph)
      return graph.takeError();
    link(std::move(*graph), std::make_unique<ObjectContext>(linker));
  }
  for (unique_function<void()> &lookup : linker.lookups)
    lookup();
  if (!linker.errors.empty())
    return createStringError(linker.errors);

  linker.image.bytes.resize(linker.size);
  for (auto &[offset, bytes] : linker.pieces)
    llvm::copy(bytes, linker.image.bytes.data() + offset);
  return std::move(linker.image);
}

} // namespace plait::executor
