#include "Executor/Native/Processor.h"

#include "mlir/IR/Builders.h"
#include "llvm/TargetParser/Host.h"
#include "llvm/TargetParser/Triple.h"
#include "llvm/TargetParser/X86TargetParser.h"

using namespace mlir;

namespace plait::executor {

constexpr StringLiteral kLevel = "executor.level";
constexpr StringLiteral kModel = "executor.model";
constexpr StringLiteral kExtensions = "executor.extensions";

/// Each instruction set, and the level that brings it.
constexpr std::pair<StringLiteral, int> kFeatures[] = {
    {"cx16", 2},     {"popcnt", 2},  {"sse4.2", 2},   {"avx2", 3},
    {"bmi", 3},      {"bmi2", 3},    {"f16c", 3},     {"fma", 3},
    {"lzcnt", 3},    {"movbe", 3},   {"avx512bw", 4}, {"avx512cd", 4},
    {"avx512dq", 4}, {"avx512f", 4}, {"avx512vl", 4}};

bool flushesSubnormals(Operation *op) {
  return op && (op->hasAttr(kFlushesSubnormals) ||
                flushesSubnormals(op->getParentOp()));
}

static int levelWith(const llvm::StringMap<bool> &present) {
  for (auto [feature, level] : kFeatures)
    if (!present.lookup(feature))
      return level - 1;
  return std::end(kFeatures)[-1].second;
}

static Processor x86With(const llvm::StringMap<bool> &present,
                         StringRef model) {
  Processor processor = {levelWith(present), model.str(), {}};
  for (auto [extension, level] :
       {std::pair{kVNNI256, 3}, {kVNNI512, 4}, {kBF16Dots, 4}})
    if (level == processor.level && present.lookup(extension))
      processor.extensions.push_back(extension);
  return processor;
}

static Processor thisMachine() {
  if (llvm::Triple(llvm::sys::getProcessTriple()).isAArch64())
    return {Processor::kAArch64, "generic", {}};
  return x86With(llvm::sys::getHostCPUFeatures(), llvm::sys::getHostCPUName());
}

llvm::Expected<Processor> Processor::named(StringRef spelling) {
  std::string name = spelling.lower();
  if (name.empty() || name == "native")
    return thisMachine();
  if (name == "aarch64" || name == "arm64")
    return Processor{kAArch64, "generic", {}};
  if (llvm::X86::parseArchX86(name, /*Only64Bit=*/true) == llvm::X86::CK_None)
    return llvm::createStringError(
        "unknown processor '" + spelling +
        "'; use x86-64, x86-64-v2, x86-64-v3, x86-64-v4, aarch64, or an x86 "
        "model by LLVM's name, such as znver3");
  SmallVector<StringRef> listed;
  llvm::X86::getFeaturesForCPU(name, listed);
  llvm::StringMap<bool> present;
  for (StringRef feature : listed) {
    present[feature] = true;
    llvm::X86::updateImpliedFeatures(feature, true, present);
  }
  return x86With(present, name.starts_with("x86-64") ? "generic" : name);
}

Processor Processor::of(Operation *op) {
  for (; op; op = op->getParentOp())
    if (auto level = op->getAttrOfType<IntegerAttr>(kLevel)) {
      auto model = op->getAttrOfType<StringAttr>(kModel);
      Processor processor = {static_cast<int>(level.getInt()),
                             model ? model.str() : "generic",
                             {}};
      if (auto names = op->getAttrOfType<ArrayAttr>(kExtensions))
        llvm::append_range(processor.extensions,
                           names.getAsValueRange<StringAttr>());
      return processor;
    }
  return thisMachine();
}

void Processor::recordOn(ModuleOp module) const {
  Builder builder(module);
  module->setAttr(kLevel, builder.getI64IntegerAttr(level));
  module->setAttr(kModel, builder.getStringAttr(model));
  module->setAttr(kExtensions, builder.getStrArrayAttr(extensions));
}

std::string Processor::levelName() const {
  if (level == kAArch64)
    return "aarch64";
  return level == 1 ? "x86-64" : "x86-64-v" + std::to_string(level);
}

SmallVector<StringRef> Processor::features() const {
  SmallVector<StringRef> names;
  for (auto [feature, first] : kFeatures)
    if (first <= level)
      names.push_back(feature);
  llvm::append_range(names, extensions);
  return names;
}

} // namespace plait::executor
