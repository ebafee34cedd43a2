#include "Commands.h"
#include "Terminal.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"

using namespace llvm;

namespace plait::tool {

static auto objectsIn(const json::Object &parent, StringRef key) {
  return map_range(*parent.getArray(key),
                   [](const json::Value &value) -> const json::Object & {
                     return *value.getAsObject();
                   });
}

static StringRef textIn(const json::Object &parent, StringRef key) {
  return parent.getString(key).value_or("");
}

static std::string describeLoops(const json::Object &item) {
  int64_t depth = item.getInteger("loop_depth").value_or(0);
  return depth == 0 ? "" : ", inside " + counted(depth, "loop");
}

static void printKernel(const json::Object &kernel) {
  MapVector<StringRef, int> fused;
  for (const json::Value &op : *kernel.getArray("fused"))
    ++fused[op.getAsString().value_or("")];
  outs() << formatv("  {0} on {1}{2}:", textIn(kernel, "name"),
                    textIn(kernel, "backend"), describeLoops(kernel));
  ListSeparator comma(",");
  if (!fused.empty())
    outs() << " fuses";
  for (auto [op, count] : fused)
    outs() << comma << " " << op << (count > 1 ? " x" + itostr(count) : "");
  ListSeparator next(", ");
  if (!kernel.getArray("stored")->empty())
    outs() << (fused.empty() ? "" : ";") << " stores ";
  for (const json::Object &value : objectsIn(kernel, "stored"))
    outs() << next << textIn(value, "op") << " as " << textIn(value, "type");
  outs() << "\n";
}

static void printReport(const json::Object &report) {
  for (const json::Object &line : objectsIn(report, "lines")) {
    StringRef file = textIn(line, "file");
    outs() << (file.empty() ? "no source line"
                            : formatv("{0}:{1}", file,
                                      line.getInteger("line").value_or(0))
                                  .str())
           << "\n";
    for_each(objectsIn(line, "kernels"), printKernel);
    for (const json::Object &copy : objectsIn(line, "copies"))
      outs() << formatv("  copies {0}{1}: {2}\n", textIn(copy, "type"),
                        describeLoops(copy), textIn(copy, "reason"));
  }
  MapVector<StringRef, std::pair<size_t, size_t>> totals;
  for (const json::Object &partition : objectsIn(report, "partitions")) {
    auto &[clusters, ops] = totals[textIn(partition, "backend")];
    ++clusters;
    ops += partition.getInteger("ops").value_or(0);
  }
  outs() << "\n";
  for (auto [backend, total] : totals)
    outs() << formatv("{0}: {1} in {2}\n", backend, counted(total.second, "op"),
                      counted(total.first, "partition"));
  outs() << "scratch: " << textIn(report, "scratch_bytes") << " bytes\n";
  if (const json::Object *peak = report.getObject("peak"))
    outs() << formatv("at most {0}, of which live tensors take {1}\n",
                      formatBytes(*peak->getInteger("scratch_bytes")),
                      formatBytes(*peak->getInteger("live_bytes")));
}

void explainCommand(const Source &source, bool asJSON) {
  Compilation result = explain(source, *readProgram(source.path));
  StringRef text(
      static_cast<const char *>(plait_compilation_data(result.get())),
      plait_compilation_size(result.get()));
  if (asJSON)
    outs() << text;
  else
    printReport(*cantFail(json::parse(text)).getAsObject());
}

} // namespace plait::tool
