// Executable files built by hand, so that the runtime is tested without the
// compiler, and with files that the compiler would never write.

#pragma once

#include "format/CallingConvention.h"
#include "format/File.h"
#include "plait/runtime.h"

#include <gtest/gtest.h>

#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace plait::test {

struct Deleter {
  void operator()(plait_executable *executable) const {
    plait_executable_destroy(executable);
  }
  void operator()(plait_session *session) const {
    plait_session_destroy(session);
  }
};

template <typename T>
using Owned = std::unique_ptr<T, Deleter>;

/// Destroys the error, and returns its message after checking its status.
std::string messageOf(plait_error *error,
                      plait_status status = PLAIT_INVALID_ARGUMENT);
void expectSuccess(plait_error *error);

/// A new, empty folder for the running test.
std::filesystem::path makeTestFolder();

/// A file with one function, `main`, whose x86-64 code jumps to `body`.
class FileBuilder {
public:
  explicit FileBuilder(format::NativeFunction body = nullptr);

  format::FunctionT &function() { return *header.functions[0]; }
  format::VariantT &variant() { return *header.variants.back(); }
  format::BodyT &body() { return *variant().bodies[0]; }
  format::VariantT &addVariant(const std::string &cpu, const std::string &code);
  void addSegment(const std::string &name, format::Access access,
                  const std::string &bytes);
  void addRelocation(uint64_t offset, const std::string &import);

  struct Size {
    uint32_t node;
    std::string text;
  };
  Size constant(int64_t value);
  Size combine(format::SizeKind kind, const Size &a, const Size &b,
               const std::string &text);
  /// A symbol that is read from a dimension of an argument.
  Size symbol(const std::string &name, int64_t min, int64_t max,
              uint32_t argument, uint32_t dimension);
  void addArgument(const std::string &name, const std::vector<Size> &shape);
  void addResult(const std::vector<Size> &shape);

  /// `tamper` changes the header after the segments have been placed.
  std::string build(const std::function<void()> &tamper = [] {});

  format::HeaderT header;

private:
  std::vector<std::string> contents;
};

/// Code that jumps to a function of the test program.
std::string jumpTo(format::NativeFunction body);

/// A tensor of f32 with memory of its own.
struct Floats {
  explicit Floats(std::vector<int64_t> sizes);
  DLTensor view();

  std::vector<int64_t> shape;
  std::vector<float> values;
};

/// A file loaded as "test.plait", with a session.
struct Loaded {
  explicit Loaded(FileBuilder &builder);

  plait_error *call(const std::vector<DLTensor> &arguments = {},
                    const std::vector<DLTensor> &results = {}) const;

  Owned<plait_executable> executable;
  Owned<plait_session> session;
  const plait_function_info *main = nullptr;
};

} // namespace plait::test
