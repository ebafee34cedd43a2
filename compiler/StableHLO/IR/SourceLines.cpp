#include "StableHLO/IR/SourceLines.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"

using namespace mlir;

namespace plait::stablehlo {

static bool isInInstalledPackage(FileLineColRange place) {
  StringRef file = place.getFilename();
  return file.contains("/site-packages/") || file.contains("/dist-packages/");
}

FileLineColRange findUserLocation(Location location) {
  // Each callee comes before its caller. MLIR's own walk recurses, and a stack
  // of calls may be very deep.
  FileLineColRange innermost;
  SmallVector<Attribute> pending = {location};
  llvm::SmallDenseSet<Attribute> seen;
  while (!pending.empty()) {
    Attribute next = pending.pop_back_val();
    if (auto place = dyn_cast<FileLineColRange>(next)) {
      if (!isInInstalledPackage(place))
        return place;
      innermost = innermost ? innermost : place;
    } else if (isa<LocationAttr>(next) && seen.insert(next).second) {
      ptrdiff_t first = std::ssize(pending);
      next.walkImmediateSubElements(
          [&](Attribute part) { pending.push_back(part); }, [](Type) {});
      std::reverse(pending.begin() + first, pending.end());
    }
  }
  return innermost;
}

std::string describeLine(Location location) {
  FileLineColRange place = findUserLocation(location);
  if (!place)
    return "";
  return llvm::formatv("{0}:{1}",
                       llvm::sys::path::filename(place.getFilename()),
                       place.getStartLine());
}

} // namespace plait::stablehlo
