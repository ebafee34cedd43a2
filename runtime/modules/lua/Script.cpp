#include "modules/lua/Script.h"

#include "Executable.h"
#include "HeaderQueries.h"

#include <algorithm>
#include <bit>
#include <cstring>

namespace plait::runtime::lua {

/// What lies on the stack between calls.
enum Slot : uint8_t { Entry = 1, Buffers, Sizes, SizeNames };

static void openLua() {
  if (double version = lua_version.unchecked(nullptr); version != kVersion)
    fail(PLAIT_UNSUPPORTED, "found Lua of the version ", version,
         ", but needs ", kVersion);
}

const Module kModule = {
    "lua", openLua,
    [](std::string_view) -> format::ModuleFunction { return nullptr; }};

template <int (Script::*kMember)()>
int Script::enter(State *state) {
  auto *script =
      static_cast<Script *>(lua_touserdata.unchecked(state, kUpvalue));
  return (script->*kMember)();
}

template <int (Script::*kMember)()>
void Script::push() {
  lua_pushlightuserdata.unchecked(lua(), this);
  lua_pushcclosure.unchecked(lua(), enter<kMember>, 1);
}

template <int (Script::*kMember)()>
void Script::offer(const char *name) {
  push<kMember>();
  lua_setglobal.unchecked(lua(), name);
}

void Script::failWith(int status) {
  const char *text = lua_tolstring.unchecked(lua(), -1, nullptr);
  fail(status == kOutOfMemory ? PLAIT_OUT_OF_MEMORY : PLAIT_EXECUTION_FAILED,
       "the Lua program of ", executable.info().name,
       " failed: ", text ? text : "without a message");
}

Script::Script(const Executable &executable, const format::BodyT &body)
    : executable(executable), body(body),
      function(*executable.header().functions[body.function]),
      stack(allocatePages(body.script->stack_bytes, "a stack")),
      state(luaL_newstate.unchecked()) {
  if (!state)
    throw std::bad_alloc();
  for (uint64_t offset : body.script->kernels)
    kernels.push_back({this, executable.codeAt(offset), std::ssize(kernels)});
  // Neither allocates, so neither needs protection.
  lua_pushcclosure.unchecked(
      lua(),
      [](State *state) {
        return static_cast<Script *>(lua_touserdata.unchecked(state, 1))
            ->setUp();
      },
      0);
  lua_pushlightuserdata.unchecked(lua(), this);
  if (int failure = lua_pcallk.unchecked(lua(), 1, SizeNames, 0, 0, nullptr))
    failWith(failure);
}

int Script::setUp() {
  const format::HeaderT &header = executable.header();
  auto define = [&](const char *name) { lua_setglobal.unchecked(lua(), name); };
  lua_pushinteger.unchecked(lua(), std::bit_cast<int64_t>(stack.data()));
  define("stack");
  offer<&Script::pass>("pass");
  offer<&Script::runSpecialized>("run_specialized");
  offer<&Script::copy<false, false>>("copy");
  offer<&Script::copy<false, true>>("upload");
  offer<&Script::copy<true, false>>("download");
  offer<&Script::copy<true, true>>("copy_on_device");
  offer<&Script::read>("read");
  offer<&Script::bind>("bind");
  offer<&Script::poll>("poll");

  lua_createtable.unchecked(lua(), 0, 0);
  for (Kernel &kernel : kernels) {
    lua_pushlightuserdata.unchecked(lua(), &kernel);
    lua_pushcclosure.unchecked(lua(), launch, 1);
    lua_setfield.unchecked(
        lua(), -2,
        header.kernels[body.first_kernel + kernel.number]->name.c_str());
  }
  define("kernel");
  lua_createtable.unchecked(lua(), 0, 0);
  for (int64_t number = 0; number < std::ssize(header.segments); ++number) {
    lua_pushinteger.unchecked(
        lua(), std::bit_cast<int64_t>(executable.segments()[number]));
    lua_rawseti.unchecked(lua(), -2, number);
  }
  define("data");

  std::string_view text = executable.textOf(body.script->segment);
  if (luaL_loadbufferx.unchecked(lua(), text.data(), text.size(), "=host",
                                 /*onlyText=*/"t") != 0)
    return lua_error.unchecked(lua());
  lua_callk.unchecked(lua(), 0, 0, 0, nullptr);

  push<&Script::start>();
  for (int table = Buffers; table <= SizeNames; ++table)
    lua_createtable.unchecked(lua(), 0, 0);
  for (size_t number = 0; number < countEntrySymbols(function); ++number) {
    const std::string &name = function.symbols[number]->name;
    lua_pushlstring.unchecked(lua(), name.data(), name.size());
    lua_rawseti.unchecked(lua(), -2, static_cast<int64_t>(number));
  }
  return SizeNames;
}

/// Takes the three tables, which are kept so that a warm call allocates
/// nothing.
int Script::start() {
  constexpr int kBuffers = 1, kSizes = 2, kNames = 3;
  for (int64_t number = 0; number < std::ssize(buffers); ++number) {
    lua_pushinteger.unchecked(lua(), std::bit_cast<int64_t>(buffers[number]));
    lua_rawseti.unchecked(lua(), kBuffers, number);
  }
  for (int64_t number = 0; lua_rawgeti.unchecked(lua(), kNames, number) != 0;
       ++number) {
    lua_pushinteger.unchecked(lua(), sizes[number]);
    lua_rawset.unchecked(lua(), kSizes);
  }
  lua_getglobal.unchecked(lua(), "run");
  lua_pushvalue.unchecked(lua(), kBuffers);
  lua_pushvalue.unchecked(lua(), kSizes);
  for (const void *base : std::initializer_list<const void *>{
           scratch, call->deviceScratch, call->deviceData})
    lua_pushinteger.unchecked(lua(), std::bit_cast<int64_t>(base));
  lua_callk.unchecked(lua(), 5, 0, 0, nullptr);
  return 0;
}

int32_t Script::run(ModuleContext &call, std::span<void *const> buffers,
                    const int64_t *sizes, void *scratch) noexcept {
  this->call = &call;
  this->buffers = buffers;
  this->sizes = sizes;
  this->scratch = scratch;
  status = 0;
  passed.clear();
  int32_t own = statusOf(&call, [&] {
    lua_settop.unchecked(lua(), SizeNames);
    for (int slot = Entry; slot <= SizeNames; ++slot)
      lua_pushvalue.unchecked(lua(), slot);
    if (int failure =
            lua_pcallk.unchecked(lua(), SizeNames - Entry, 0, 0, 0, nullptr);
        failure && status == 0)
      failWith(failure);
  });
  return status != 0 ? status : own;
}

void *Script::address(int position) const {
  return std::bit_cast<void *>(integer(position));
}

/// Ends the script if `status` is a failure.
int Script::check(int32_t status) {
  if (status == 0)
    return 0;
  this->status = status;
  lua_pushboolean.unchecked(lua(), 0);
  return lua_error.unchecked(lua());
}

void Script::gather(int first) {
  int last = lua_gettop.unchecked(lua());
  size_t next = passed.size();
  check(statusOf(call, [&] { passed.resize(next + last + 1 - first); }));
  for (int position = first; position <= last; ++position)
    passed[next++] = address(position);
}

int Script::launch(State *state) {
  auto [script, code, number] =
      *static_cast<Kernel *>(lua_touserdata.unchecked(state, kUpvalue));
  ModuleContext *call = script->call;
  void *scratch = script->address(1);
  script->gather(2);
  auto report = [&](int64_t kernel) {
    if (call->trace)
      call->trace(call, kernel);
    if (call->observe)
      call->observe(call, kernel, script->passed.data());
  };
  report(number);
  script->check(code(call, script->passed.data(), script->sizes, scratch));
  report(-1);
  script->passed.clear();
  return 0;
}

int Script::pass() {
  gather(1);
  return 0;
}

int Script::runSpecialized() {
  gather(3);
  format::NativeFunction code = call->findCode(call, integer(1), nullptr);
  if (code)
    check(code(call, passed.data(), sizes, address(2)));
  passed.clear();
  lua_pushboolean.unchecked(lua(), code != nullptr);
  return 1;
}

template <bool kFromDevice, bool kToDevice>
int Script::copy() {
  if (kFromDevice || kToDevice)
    return check(call->copy(call, address(1), kToDevice, address(2),
                            kFromDevice, integer(3)));
  if (int64_t bytes = integer(3))
    std::memmove(address(1), address(2), bytes);
  return 0;
}

/// A signed integer of up to 8 bytes.
int Script::read() {
  int64_t value = 0, bytes = std::clamp<int64_t>(integer(2), 1, sizeof(value));
  std::memcpy(&value, address(1), bytes);
  int64_t unused = 64 - 8 * bytes;
  lua_pushinteger.unchecked(lua(), value << unused >> unused);
  return 1;
}

int Script::bind() {
  check(call->bindSize(call, integer(1), integer(2)));
  return 1;
}

int Script::poll() { return call->poll ? check(call->poll(call)) : 0; }

} // namespace plait::runtime::lua
