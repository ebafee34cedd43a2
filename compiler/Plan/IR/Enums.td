include "mlir/IR/EnumAttr.td"

def Memory : I32Enum<"Memory", "where a buffer lies", [
    I32EnumCase<"Argument", 0, "argument">,
    I32EnumCase<"Result", 1, "result">,
    I32EnumCase<"Scratch", 2, "scratch">,
    I32EnumCase<"Stack", 3, "stack">,
    I32EnumCase<"DeviceScratch", 4, "device_scratch">,
    I32EnumCase<"PinnedScratch", 5, "pinned_scratch">]> {
  let cppNamespace = "::plait::plan";
}

def Space : I32Enum<"Space", "whose memory holds a tensor", [
    I32EnumCase<"Host", 0, "host">,
    I32EnumCase<"Device", 1, "device">]> {
  let cppNamespace = "::plait::plan";
}

def CopyReason : I32Enum<"CopyReason", "why a value is copied", [
    I32EnumCase<"HandsOn", 0, "hands_on">,
    I32EnumCase<"ReadOnly", 1, "read_only">,
    I32EnumCase<"StillNeeded", 2, "still_needed">,
    I32EnumCase<"Exchanged", 3, "exchanged">,
    I32EnumCase<"Swaps", 4, "swaps">,
    I32EnumCase<"Localizes", 5, "localizes">]> {
  let cppNamespace = "::plait::plan";
}
