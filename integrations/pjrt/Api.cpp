// The entry point of the plugin, and its errors.

#include "Api.h"

#include <array>
#include <cstring>

namespace plait::pjrt {
namespace {

struct Failure : PJRT_Error {
  PJRT_Error_Code code;
  std::string message;
};

const Failure &failureOf(const PJRT_Error *error) {
  return *static_cast<const Failure *>(error);
}

constexpr PJRT_Error_FunctionTable kErrorFunctions = {
    PJRT_Error_FunctionTable_STRUCT_SIZE,
    PJRT_Error_STRUCT_SIZE,
    nullptr,
    [](PJRT_Error *error) { delete static_cast<Failure *>(error); },
    [](const PJRT_Error *error, const char **message, size_t *size) {
      give(failureOf(error).message, *message, *size);
    },
    [](const PJRT_Error *error) { return failureOf(error).code; },
    [](const PJRT_Error *, PJRT_Error_PayloadVisitor, void *) {}};

PJRT_Error *makeError(PJRT_Error_Code code, const char *message) {
  return new Failure{{&kErrorFunctions}, code, message};
}

PJRT_Error_Code codeOf(plait_status status) {
  switch (status) {
  case PLAIT_INVALID_ARGUMENT:
    return PJRT_Error_Code_INVALID_ARGUMENT;
  case PLAIT_UNSUPPORTED:
    return PJRT_Error_Code_UNIMPLEMENTED;
  case PLAIT_OUT_OF_MEMORY:
    return PJRT_Error_Code_RESOURCE_EXHAUSTED;
  case PLAIT_CANCELLED:
    return PJRT_Error_Code_CANCELLED;
  default:
    return PJRT_Error_Code_INTERNAL;
  }
}

/// Every function takes one pointer and gives an error, so one serves for all.
void leaveAllUnimplemented(PJRT_Api &api) {
  PJRT_Error *(*refuse)(void *) = [](void *) {
    return makeError(PJRT_Error_Code_UNIMPLEMENTED,
                     "Plait's plugin does not implement this part of PJRT");
  };
  for (size_t offset = offsetof(PJRT_Api, PJRT_Error_Destroy);
       offset < sizeof(api); offset += sizeof(refuse))
    std::memcpy(reinterpret_cast<char *>(&api) + offset,
                static_cast<void *>(&refuse), sizeof(refuse));
}

void defineErrors(PJRT_Api &api) {
  api.PJRT_Error_Destroy = [](PJRT_Error_Destroy_Args *args) {
    kErrorFunctions.destroy(args->error);
  };
  api.PJRT_Error_Message = [](PJRT_Error_Message_Args *args) {
    give(failureOf(args->error).message, args->message, args->message_size);
  };
  define(api.PJRT_Error_GetCode,
         [](auto &args) { args.code = failureOf(args.error).code; });
  define(api.PJRT_Error_ForEachPayload, [](auto &) {});
}

void definePlugin(PJRT_Api &api) {
  define(api.PJRT_Plugin_Initialize, [](auto &) {});
  define(api.PJRT_Plugin_Attributes, [](auto &args) {
    // The first version that has every op that `jax.jit` emits.
    static constexpr std::array<int64_t, 3> kVersion = {1, 24, 0};
    static constexpr std::string_view kName = "stablehlo_current_version";
    static constexpr PJRT_NamedValue kAttribute = {
        PJRT_NamedValue_STRUCT_SIZE,
        nullptr,
        kName.data(),
        kName.size(),
        PJRT_NamedValue_kInt64List,
        {.int64_array_value = kVersion.data()},
        kVersion.size()};
    args.attributes = &kAttribute;
    args.num_attributes = 1;
  });
}

} // namespace

PJRT_Error *currentError() noexcept {
  try {
    throw;
  } catch (const Error &error) {
    return makeError(codeOf(error.status()), error.what());
  } catch (const std::bad_alloc &) {
    return makeError(PJRT_Error_Code_RESOURCE_EXHAUSTED, "out of memory");
  } catch (const std::exception &error) {
    return makeError(PJRT_Error_Code_INTERNAL, error.what());
  }
}

} // namespace plait::pjrt

// NOLINTNEXTLINE(readability-identifier-naming): PJRT looks for this name.
extern "C" const PJRT_Api *GetPjrtApi() {
  using namespace plait::pjrt;
  static const PJRT_Api table = [] {
    PJRT_Api api = {};
    api.struct_size = PJRT_Api_STRUCT_SIZE;
    api.pjrt_api_version = {PJRT_Api_Version_STRUCT_SIZE, nullptr,
                            PJRT_API_MAJOR, PJRT_API_MINOR};
    for (auto part :
         {leaveAllUnimplemented, defineErrors, definePlugin, defineClient,
          defineDevices, defineEvents, defineBuffers, defineExecutables})
      part(api);
    return api;
  }();
  return &table;
}
