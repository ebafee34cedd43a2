#include "Commands.h"
#include "Failure.h"
#include "Files.h"
#include "Terminal.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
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

static void printKernel(const json::Object &kernel, raw_ostream &os) {
  MapVector<StringRef, int> fused;
  for (const json::Value &op : *kernel.getArray("fused"))
    ++fused[op.getAsString().value_or("")];
  os << formatv("  {0} on {1}{2}:", textIn(kernel, "name"),
                textIn(kernel, "backend"), describeLoops(kernel));
  ListSeparator comma(",");
  if (!fused.empty())
    os << " fuses";
  for (auto [op, count] : fused)
    os << comma << " " << op << (count > 1 ? " x" + itostr(count) : "");
  ListSeparator next(", ");
  if (!kernel.getArray("stored")->empty())
    os << (fused.empty() ? "" : ";") << " stores ";
  for (const json::Object &value : objectsIn(kernel, "stored"))
    os << next << textIn(value, "op") << " as " << textIn(value, "type");
  os << "\n";
}

static std::string describeTransfer(const json::Object &transfer) {
  return formatv("moves {0} ({1} bytes) to the {2}{3}",
                 textIn(transfer, "type"), textIn(transfer, "bytes"),
                 textIn(transfer, "to"), describeLoops(transfer));
}

/// Each layer of a network repeats its lines' facts, so those are counted.
static void printFacts(const json::Object &line) {
  std::string facts;
  raw_string_ostream os(facts);
  for (const json::Object &kernel : objectsIn(line, "kernels"))
    printKernel(kernel, os);
  for (const json::Object &refusal : objectsIn(line, "refusals"))
    os << formatv("  not on {0}, {1}: {2}\n", textIn(refusal, "backend"),
                  textIn(refusal, "op"), textIn(refusal, "reason"));
  for (const json::Object &transfer : objectsIn(line, "transfers"))
    os << "  " << describeTransfer(transfer) << "\n";
  for (const json::Object &copy : objectsIn(line, "copies"))
    os << formatv("  copies {0}{1}: {2}\n", textIn(copy, "type"),
                  describeLoops(copy), textIn(copy, "reason"));
  MapVector<StringRef, int> counts;
  for (StringRef fact : split(facts, '\n'))
    ++counts[fact];
  counts.erase("");
  for (auto [fact, count] : counts)
    outs() << fact << (count > 1 ? " (" + itostr(count) + " times)" : "")
           << "\n";
}

static void printReport(const json::Object &report) {
  for (const json::Object &line : objectsIn(report, "lines")) {
    StringRef file = textIn(line, "file");
    outs() << (file.empty() ? "no source line"
                            : formatv("{0}:{1}", file,
                                      line.getInteger("line").value_or(0))
                                  .str())
           << "\n";
    printFacts(line);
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
  for (const json::Object &tensor : objectsIn(report, "on_device"))
    outs() << formatv("{0}, unless the caller has it on the device: {1}\n",
                      textIn(tensor, "role"), describeTransfer(tensor));
  if (StringRef bytes = textIn(report, "device_scratch_bytes"); bytes != "0")
    outs() << "scratch on the device: " << bytes << " bytes\n";
  outs() << "scratch: " << textIn(report, "scratch_bytes") << " bytes\n";
  if (const json::Object *peak = report.getObject("peak"))
    outs() << formatv("at most {0}, of which live tensors take {1}\n",
                      formatBytes(*peak->getInteger("scratch_bytes")),
                      formatBytes(*peak->getInteger("live_bytes")));
}

static void writePage(const std::string &path, json::Value report,
                      StringRef program) {
  constexpr StringLiteral kPage =
#include "ExplainPage.inc"
      ;
  (*report.getAsObject())["program"] = json::fixUTF8(program);
  auto [before, after] = kPage.split("PLAIT_REPORT");
  writeFile(path, [&](raw_ostream &os) {
    // Only a '<' could end the element that holds the JSON.
    os << before << join(split(formatv("{0}", report).str(), '<'), "\\u003c")
       << after;
  });
}

void explainCommand(const Source &source, bool asJSON,
                    const std::string &htmlPath) {
  if (sys::fs::equivalent(source.path, htmlPath))
    fail(WrongUsage, "--html {0} would overwrite the program itself", htmlPath);
  Compilation result = explain(source, *readProgram(source.path));
  StringRef text(
      static_cast<const char *>(plait_compilation_data(result.get())),
      plait_compilation_size(result.get()));
  if (!htmlPath.empty())
    writePage(htmlPath, cantFail(json::parse(text)), source.path);
  if (asJSON)
    outs() << text;
  else if (htmlPath.empty())
    printReport(*cantFail(json::parse(text)).getAsObject());
}

} // namespace plait::tool
