#include "Fixtures.h"

#include <unistd.h>

#include <array>
#include <fstream>

namespace plait::test {
namespace {

namespace fs = std::filesystem;
using format::Access;
using format::SizeKind;
using namespace std::string_literals;

plait_error *tryLoad(const std::string &file, uint32_t flags = 0) {
  plait_executable *executable = nullptr;
  plait_error *error = plait_executable_load_copy(
      file.data(), file.size(), "test.plait", flags, &executable);
  EXPECT_EQ(executable == nullptr, error != nullptr);
  plait_executable_destroy(executable);
  return error;
}

std::string contentsOf(const fs::path &path) {
  std::ifstream stream(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(stream), {}};
}

FileBuilder typicalFile() {
  FileBuilder file;
  FileBuilder::Size n = file.symbol("n", 1, 8, 0, 0);
  file.addArgument("x", {n, file.constant(3)});
  file.addResult({n});
  file.addSegment("weights", Access::ReadOnly, std::string(100, 'w'));
  return file;
}

TEST(Executable, DescribesItself) {
  FileBuilder file = typicalFile();
  file.function().max_scratch_bytes = -1;
  Loaded loaded(file);
  const plait_executable_info &info =
      *plait_executable_describe(loaded.executable.get());
  EXPECT_EQ(info.format_version, 1U);
  EXPECT_EQ(info.weight_bytes, 100);
  EXPECT_STREQ(info.chosen_variant->cpu, "x86-64");
  EXPECT_STREQ(info.segments[1]->access, "read-only");
  EXPECT_STREQ(loaded.main->signature, "main(x: f32[n, 3]) -> f32[n]");
  EXPECT_EQ(loaded.main->arguments[0]->shape[0], PLAIT_DYNAMIC);
  EXPECT_EQ(loaded.main->arguments[0]->shape[1], 3);
  EXPECT_EQ(loaded.main->symbols[0]->max, 8);
  EXPECT_EQ(loaded.main->max_scratch_bytes, PLAIT_UNBOUNDED);

  const plait_function_info *found = nullptr;
  EXPECT_EQ(messageOf(plait_executable_find_function(loaded.executable.get(),
                                                     "step", &found)),
            "test.plait has no function step; it has main");
}

TEST(Executable, RefusesEveryTruncation) {
  std::string file = typicalFile().build();
  for (size_t size = 1; size < file.size(); ++size)
    ASSERT_TRUE(messageOf(tryLoad(file.substr(0, size)), PLAIT_INVALID_FILE)
                    .starts_with("test.plait is truncated: "));
  EXPECT_EQ(messageOf(tryLoad(""), PLAIT_INVALID_FILE), "test.plait is empty");
  EXPECT_EQ(messageOf(tryLoad(file + "x"), PLAIT_INVALID_FILE),
            "test.plait is damaged: it has 8293 bytes instead of 8292");
}

TEST(Executable, RefusesEveryAlteredByte) {
  std::string file = typicalFile().build();
  for (size_t offset = 0; offset < file.size(); ++offset) {
    std::string altered = file;
    altered[offset] ^= static_cast<char>(1 << (offset % 8));
    plait_error *error = tryLoad(altered);
    ASSERT_TRUE(
        std::string(plait_error_message(error)).starts_with("test.plait "))
        << offset;
    plait_error_destroy(error);
  }
  file.back() = 'x';
  EXPECT_EQ(messageOf(tryLoad(file), PLAIT_INVALID_FILE),
            "test.plait is damaged: the checksum of segment weights does not "
            "match");
}

TEST(Executable, RefusesHeadersThatLeadAstray) {
  using Tamper = void (*)(FileBuilder &);
  const std::vector<std::pair<Tamper, std::string>> cases = {
      {[](auto &f) { f.header.functions.clear(); }, "it has no function"},
      {[](auto &f) { f.header.variants.clear(); }, "it has no code"},
      {[](auto &f) { f.header.segments[1]->size = UINT64_MAX; }, "misplaced"},
      {[](auto &f) { f.header.segments[1]->offset = 4096; }, "misplaced"},
      {[](auto &f) { f.header.segments[1]->alignment = 3; }, "alignment 3"},
      {[](auto &f) { f.header.segments[1]->access = Access{99}; }, "access"},
      {[](auto &f) { f.body().scratch = 3; }, "size 3 of 3"},
      {[](auto &f) { f.function().results[0]->shape[0]->size = 9; }, "size 9"},
      {[](auto &f) { f.function().results[0]->type = format::ElementType{99}; },
       "element type"},
      {[](auto &f) { f.function().sizes.emplace_back(SizeKind::Add, 0, 3); },
       "earlier size 3 of 3"},
      {[](auto &f) { f.function().sizes.emplace_back(SizeKind::Symbol, 1, 0); },
       "symbol 1 of 1"},
      {[](auto &f) { f.function().sizes.emplace_back(SizeKind{99}, 0, 0); },
       "unknown kind"},
      {[](auto &f) { f.function().symbols[0]->argument = 1; }, "argument 1"},
      {[](auto &f) { f.function().symbols[0]->dimension = 2; }, "dimension 2"},
      {[](auto &f) { f.function().symbols[0]->scale = 0; }, "cannot be solved"},
      {[](auto &f) { f.function().symbols[0]->offset = 1; }, "be solved"},
      {[](auto &f) { f.function().symbols[0]->min = 9; }, "empty range"},
      {[](auto &f) { f.variant().segment = 2; }, "segment 2 of 2"},
      {[](auto &f) { f.variant().segment = 1; }, "weights is not code"},
      {[](auto &f) { f.variant().bodies.clear(); }, "main has no code for"},
      {[](auto &f) { f.body().function = 1; }, "function 1 of 1"},
      {[](auto &f) { f.body().fixed = {{1, 4}}; }, "symbol 1 of 1"},
      {[](auto &f) { f.body().fixed = {{0, 4}}; }, "main has no code for"},
      {[](auto &f) { f.function().states = {0}; }, "state 0 of 0"},
      {[](auto &f) { f.function().results[0]->shape[0]->actual = 9; },
       "size 9"},
      {[](auto &f) { f.function().symbols[0]->origin = format::Origin{9}; },
       "wrong origin"},
      {[](auto &f) {
         f.function().symbols[0]->origin = format::Origin::Element;
       },
       "other than integers"},
      {[](auto &f) {
         f.header.states.push_back(std::make_unique<format::StateT>());
         f.header.states[0]->shape = {1};
       },
       "does not fit its segment"},
      {[](auto &f) {
         f.header.clusters.push_back(std::make_unique<format::ClusterT>());
       },
       "a cluster has no IR"},
      {[](auto &f) { f.body().offset = 3; }, "an entry point"},
      {[](auto &f) { f.addRelocation(0, ""); }, "a relocation"},
  };
  for (const auto &[tamper, cause] : cases) {
    FileBuilder file = typicalFile();
    std::string message = messageOf(tryLoad(file.build([&] { tamper(file); })),
                                    PLAIT_INVALID_FILE);
    EXPECT_NE(message.find(cause), std::string::npos) << message;
  }
}

TEST(Executable, RefusesANewerFormat) {
  std::string file = typicalFile().build();
  file[offsetof(format::Preamble, version)] = 2;
  EXPECT_TRUE(messageOf(tryLoad(file), PLAIT_UNSUPPORTED)
                  .starts_with("test.plait has format version 2, but this "
                               "runtime reads versions up to 1"));
}

TEST(Executable, NamesWhatTheMachineLacks) {
  FileBuilder file;
  file.variant().features = {"sse2", "avx9000"};
  file.addVariant("cortex-a76", "\xc3").architecture = "aarch64";
  file.addVariant("k8", std::string(8, '\xc3'));
  file.addRelocation(0, "erf");
  EXPECT_EQ(messageOf(tryLoad(file.build()), PLAIT_UNSUPPORTED),
            "test.plait cannot run here: its code for x86-64 needs avx9000, "
            "which this processor lacks; its code for cortex-a76 needs the "
            "architecture aarch64, but this machine is x86_64; its code for k8 "
            "needs the function erf, which this runtime lacks");
}

TEST(Executable, CanBeDescribedWhereItCannotRun) {
  FileBuilder builder;
  builder.header.modules = {"quantum"};
  std::string file = builder.build();
  std::string reason =
      "test.plait cannot run here: it needs the module quantum, "
      "which this runtime lacks";
  EXPECT_EQ(messageOf(tryLoad(file), PLAIT_UNSUPPORTED), reason);

  plait_executable *executable = nullptr;
  expectSuccess(
      plait_executable_load_copy(file.data(), file.size(), "test.plait",
                                 PLAIT_LOAD_ALLOW_UNSUPPORTED, &executable));
  Owned<plait_executable> owner(executable);
  EXPECT_EQ(plait_executable_describe(executable)->chosen_variant, nullptr);
  plait_session *session = nullptr;
  EXPECT_EQ(
      messageOf(plait_session_create(executable, &session), PLAIT_UNSUPPORTED),
      reason);
}

TEST(Executable, RunsTheFirstVariantThatCan) {
  FileBuilder file([](auto...) { return 1; });
  file.variant().features = {"avx9000"};
  file.addVariant("second", jumpTo([](auto...) { return 2; }));
  file.addVariant("third", jumpTo([](auto...) { return 3; }));
  EXPECT_EQ(messageOf(Loaded(file).call(), PLAIT_EXECUTION_FAILED),
            "function main of test.plait failed with status 2");
}

TEST(Executable, RelocatesItsCode) {
  FileBuilder file;
  file.variant().features = {"avx9000"};
  std::string code = "\x53"                       //  0: push rbx
                     "\x48\x8b\x1e"               //  1: mov rbx, [rsi]
                     "\x48\xb8\x24\0\0\0\0\0\0\0" //  4: movabs rax, 36
                     "\xf3\x0f\x10\x00"           // 14: movss xmm0, [rax]
                     "\x48\xb8\0\0\0\0\0\0\0\0"   // 18: movabs rax, 0
                     "\xff\xd0"                   // 28: call rax
                     "\xeb\x08\0\0\0\0"           // 30: jmp 40
                     "\0\0\x80\x41"               // 36: 16.0f
                     "\xf3\x0f\x11\x03"           // 40: movss [rbx], xmm0
                     "\x5b\x31\xc0\xc3"s; // 44: pop rbx; xor eax, eax; ret
  file.addVariant("x86-64", code);
  file.addRelocation(6, "");
  file.addRelocation(20, "sqrtf");
  file.addResult({});
  Floats result({});
  expectSuccess(Loaded(file).call({}, {result.view()}));
  EXPECT_EQ(result.values[0], 4.0F);
}

TEST(Executable, WritesAPerfMapWhenAsked) {
  FileBuilder file;
  auto &symbol = *file.variant().symbols.emplace_back(
      std::make_unique<format::CodeSymbolT>());
  symbol.name = "kernel_0";
  symbol.offset = 1;
  symbol.size = 2;
  fs::path map = "/tmp/perf-" + std::to_string(getpid()) + ".map";
  fs::remove(map);
  expectSuccess(tryLoad(file.build()));
  EXPECT_FALSE(fs::exists(map));

  setenv("PLAIT_PERF_MAP", "1", 1);
  expectSuccess(tryLoad(file.build()));
  unsetenv("PLAIT_PERF_MAP");
  EXPECT_TRUE(contentsOf(map).ends_with("001 2 kernel_0\n"));
  fs::remove(map);
}

TEST(Executable, ReleasesBorrowedMemoryOnce) {
  alignas(format::kPageSize) static std::array<char, 16384> memory;
  std::string file = typicalFile().build();
  std::ranges::copy(file, memory.begin());
  int releases = 0;
  plait_executable *executable = nullptr;
  auto borrow = [&](const char *data) {
    return plait_executable_load_borrowed(
        data, file.size(), [](void *count) { ++*static_cast<int *>(count); },
        &releases, nullptr, 0, &executable);
  };

  expectSuccess(borrow(memory.data()));
  plait_session *session = nullptr;
  expectSuccess(plait_session_create(executable, &session));
  plait_executable_destroy(executable);
  EXPECT_EQ(releases, 0);
  plait_session_destroy(session);
  EXPECT_EQ(releases, 1);

  EXPECT_TRUE(messageOf(borrow(memory.data() + 8))
                  .starts_with("borrowed memory must start at a multiple"));
  EXPECT_EQ(releases, 2);
}

TEST(Executable, SavesOverTheFileThatItMaps) {
  fs::path folder = makeTestFolder();
  fs::path path = folder / "a.plait";
  std::string file = typicalFile().build();
  std::ofstream(path, std::ios::binary) << file;
  fs::create_symlink(path, folder / "link");
  fs::create_directory(folder / "taken");

  plait_executable *executable = nullptr;
  expectSuccess(plait_executable_load(path.c_str(), 0, &executable));
  Owned<plait_executable> owner(executable);
  expectSuccess(plait_executable_save(executable, (folder / "link").c_str()));
  EXPECT_EQ(contentsOf(path), file);
  EXPECT_TRUE(fs::is_symlink(folder / "link"));

  EXPECT_EQ(
      messageOf(plait_executable_save(executable, (folder / "taken").c_str()),
                PLAIT_IO_ERROR),
      "cannot write " + (folder / "taken").string() + ": Is a directory");
  EXPECT_EQ(std::distance(fs::directory_iterator(folder), {}), 3);
  fs::remove_all(folder);
}

TEST(Executable, NamesAFileThatItCannotOpen) {
  plait_executable *executable = nullptr;
  EXPECT_EQ(messageOf(plait_executable_load("absent.plait", 0, &executable),
                      PLAIT_IO_ERROR),
            "cannot open absent.plait: No such file or directory");
  EXPECT_EQ(
      messageOf(plait_executable_load(".", 0, &executable), PLAIT_IO_ERROR),
      "cannot open .: it is a directory");
  EXPECT_EQ(messageOf(plait_executable_load(nullptr, 0, &executable)),
            "the parameter `path` is null");
  EXPECT_EQ(messageOf(plait_executable_load(".", 4, &executable)),
            "the load flags 4 are unknown to this runtime");
}

} // namespace
} // namespace plait::test
