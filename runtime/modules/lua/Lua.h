// The part of Lua 5.4 that Plait uses. An error in any of these leaves by
// longjmp, so their callers may own nothing.

#pragma once

#include "modules/SharedLibrary.h"

#include <cstddef>

namespace plait::runtime::lua {

using State = void;
using Callback = int (*)(State *);

inline constexpr int kVersion = 504, kOutOfMemory = 4;
/// Where a callback finds the value that it was made with.
inline constexpr int kUpvalue = -1'001'001;

inline constinit SharedLibrary library("Lua 5.4", "liblua5.4.so.0", "PLAIT_LUA",
                                       kOutOfMemory, nullptr);

// NOLINTBEGIN(readability-identifier-naming)
PLAIT_IMPORT(library, luaL_newstate, State *());
PLAIT_IMPORT(library, lua_close, void(State *));
PLAIT_IMPORT(library, lua_version, double(State *));
PLAIT_IMPORT(library, luaL_loadbufferx,
             int(State *, const char *, size_t, const char *, const char *));
PLAIT_IMPORT(library, lua_callk, void(State *, int, int, intptr_t, void *));
PLAIT_IMPORT(library, lua_pcallk,
             int(State *, int, int, int, intptr_t, void *));
PLAIT_IMPORT(library, lua_error, int(State *));

PLAIT_IMPORT(library, lua_gettop, int(State *));
PLAIT_IMPORT(library, lua_settop, void(State *, int));
PLAIT_IMPORT(library, lua_pushvalue, void(State *, int));
PLAIT_IMPORT(library, lua_pushboolean, void(State *, int));
PLAIT_IMPORT(library, lua_pushinteger, void(State *, int64_t));
PLAIT_IMPORT(library, lua_pushlstring,
             const char *(State *, const char *, size_t));
PLAIT_IMPORT(library, lua_pushlightuserdata, void(State *, void *));
PLAIT_IMPORT(library, lua_pushcclosure, void(State *, Callback, int));
PLAIT_IMPORT(library, luaL_checkinteger, int64_t(State *, int));
PLAIT_IMPORT(library, lua_tolstring, const char *(State *, int, size_t *));
PLAIT_IMPORT(library, lua_touserdata, void *(State *, int));

PLAIT_IMPORT(library, lua_createtable, void(State *, int, int));
PLAIT_IMPORT(library, lua_rawgeti, int(State *, int, int64_t));
PLAIT_IMPORT(library, lua_rawset, void(State *, int));
PLAIT_IMPORT(library, lua_rawseti, void(State *, int, int64_t));
PLAIT_IMPORT(library, lua_setfield, void(State *, int, const char *));
PLAIT_IMPORT(library, lua_getglobal, int(State *, const char *));
PLAIT_IMPORT(library, lua_setglobal, void(State *, const char *));
// NOLINTEND(readability-identifier-naming)

} // namespace plait::runtime::lua
