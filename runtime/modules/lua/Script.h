// A body's host program in Lua, ready to run. It has a Lua state of its own, in
// which none of Lua's libraries is open.

#pragma once

#include "Memory.h"
#include "modules/Modules.h"
#include "modules/lua/Lua.h"

#include <vector>

namespace plait::runtime::lua {

extern const Module kModule;

class Script {
public:
  Script(const Executable &executable, const format::BodyT &body);
  Script(const Script &) = delete;
  Script &operator=(const Script &) = delete;

  /// As a `format::NativeFunction`.
  int32_t run(ModuleContext &call, std::span<void *const> buffers,
              const int64_t *sizes, void *scratch) noexcept;

private:
  struct Kernel {
    Script *script;
    format::NativeFunction code;
    int64_t number;
  };

  template <int (Script::*kMember)()>
  static int enter(State *state);
  /// Pushes a function that calls a member.
  template <int (Script::*kMember)()>
  void push();
  template <int (Script::*kMember)()>
  void offer(const char *name);
  [[noreturn]] void failWith(int status);

  int setUp();
  int start();

  int64_t integer(int position) const {
    return luaL_checkinteger.unchecked(lua(), position);
  }
  void *address(int position) const;
  void gather(int first);
  int check(int32_t status);
  State *lua() const { return state.get(); }

  // What the script can call.
  static int launch(State *state);
  int pass();
  int runSpecialized();
  template <bool kFromDevice, bool kToDevice>
  int copy();
  int read();
  int bind();
  int poll();

  const Executable &executable;
  const format::BodyT &body;
  const format::FunctionT &function;
  std::vector<Kernel> kernels;
  Memory stack;
  Owned<lua_close> state;

  // Of the call that is running.
  ModuleContext *call = nullptr;
  std::span<void *const> buffers;
  const int64_t *sizes = nullptr;
  void *scratch = nullptr;
  int32_t status = 0;
  /// The buffers of the next launch.
  std::vector<void *> passed;
};

} // namespace plait::runtime::lua
