#include "Fixtures.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <unistd.h>

#include <numeric>

namespace plait::test {
namespace {

template <typename T>
T &append(std::vector<std::unique_ptr<T>> &tables) {
  return *tables.emplace_back(std::make_unique<T>());
}

template <typename T>
std::string bytesOf(const T &value) {
  return {reinterpret_cast<const char *>(&value), sizeof(value)};
}

void fill(format::TensorT &tensor, const std::string &name,
          const std::vector<FileBuilder::Size> &shape) {
  tensor.name = name;
  tensor.type = format::ElementType::F32;
  for (const FileBuilder::Size &size : shape) {
    format::DimensionT &dimension = append(tensor.shape);
    dimension.size = size.node;
    dimension.text = size.text;
  }
}

} // namespace

std::string messageOf(plait_error *error, plait_status status) {
  std::string message = plait_error_message(error);
  EXPECT_EQ(plait_error_status(error), status) << message;
  plait_error_destroy(error);
  return message;
}

void expectSuccess(plait_error *error) { messageOf(error, PLAIT_OK); }

std::filesystem::path makeTestFolder() {
  std::filesystem::path folder = testing::TempDir();
  folder /= "plait-" + std::to_string(getpid()) + "-" +
            testing::UnitTest::GetInstance()->current_test_info()->name();
  std::filesystem::remove_all(folder);
  std::filesystem::create_directories(folder);
  return folder;
}

std::string jumpTo(format::NativeFunction body) {
  // movabs rax, body; jmp rax
  return "\x48\xb8" + bytesOf(body) + "\xff\xe0";
}

FileBuilder::FileBuilder(format::NativeFunction body) {
  header.producer = "a test";
  header.targets = {"cpu"};
  append(header.functions).name = "main";
  // The first size, which is what a body needs as scratch unless it is told.
  constant(0);
  // xor eax, eax; ret
  addVariant("x86-64", body ? jumpTo(body) : "\x31\xc0\xc3");
}

format::VariantT &FileBuilder::addVariant(const std::string &cpu,
                                          const std::string &code) {
  format::VariantT &added = append(header.variants);
  added.architecture = "x86_64";
  added.cpu = cpu;
  added.features = {"sse2"};
  added.segment = header.segments.size();
  append(added.bodies);
  addSegment("code", format::Access::Code, code);
  return added;
}

void FileBuilder::addSegment(const std::string &name, format::Access access,
                             const std::string &bytes) {
  format::SegmentT &segment = append(header.segments);
  segment.name = name;
  segment.access = access;
  segment.alignment = 64;
  contents.push_back(bytes);
}

void FileBuilder::addRelocation(uint64_t offset, const std::string &import) {
  format::RelocationT &relocation = append(variant().relocations);
  relocation.offset = offset;
  relocation.import_ = import;
}

FileBuilder::Size FileBuilder::constant(int64_t value) {
  uint32_t node = function().sizes.size();
  function().sizes.emplace_back(format::SizeKind::Constant, value, 0);
  return {node, std::to_string(value)};
}

FileBuilder::Size FileBuilder::combine(format::SizeKind kind, const Size &a,
                                       const Size &b, const std::string &text) {
  uint32_t node = function().sizes.size();
  function().sizes.emplace_back(kind, a.node, b.node);
  return {node, text};
}

FileBuilder::Size FileBuilder::symbol(const std::string &name, int64_t min,
                                      int64_t max, uint32_t argument,
                                      uint32_t dimension) {
  uint32_t node = function().sizes.size();
  function().sizes.emplace_back(format::SizeKind::Symbol,
                                function().symbols.size(), 0);
  format::SymbolT &added = append(function().symbols);
  added.name = name;
  added.min = added.typical = min;
  added.max = max;
  added.argument = argument;
  added.dimension = dimension;
  return {node, name};
}

void FileBuilder::addArgument(const std::string &name,
                              const std::vector<Size> &shape) {
  fill(append(function().arguments), name, shape);
}

void FileBuilder::addResult(const std::vector<Size> &shape) {
  fill(append(function().results), "", shape);
}

std::string FileBuilder::build(const std::function<void()> &tamper) {
  // These headers fit into the first page.
  std::string file(format::kPageSize, '\0');
  for (size_t index = 0; index < contents.size(); ++index) {
    file.resize((file.size() + format::kPageSize - 1) / format::kPageSize *
                format::kPageSize);
    format::SegmentT &segment = *header.segments[index];
    segment.offset = file.size();
    segment.size = contents[index].size();
    segment.checksum = XXH3_64bits(contents[index].data(), segment.size);
    file += contents[index];
  }
  tamper();

  flatbuffers::FlatBufferBuilder builder;
  builder.Finish(format::Header::Pack(builder, &header));
  std::string start = bytesOf(format::Preamble{
      format::kMagic, format::kVersion, builder.GetSize(),
      XXH3_64bits(builder.GetBufferPointer(), builder.GetSize()), file.size()});
  start.append(reinterpret_cast<const char *>(builder.GetBufferPointer()),
               builder.GetSize());
  EXPECT_LE(start.size(), format::kPageSize);
  return file.replace(0, start.size(), start);
}

Floats::Floats(std::vector<int64_t> sizes)
    : shape(std::move(sizes)),
      values(std::reduce(shape.begin(), shape.end(), int64_t{1},
                         std::multiplies())) {}

DLTensor Floats::view() {
  return {values.data(),
          {kDLCPU, 0},
          static_cast<int>(shape.size()),
          {kDLFloat, 32, 1},
          shape.data(),
          nullptr,
          0};
}

Loaded::Loaded(FileBuilder &builder) {
  std::string file = builder.build();
  plait_executable *loaded = nullptr;
  expectSuccess(plait_executable_load_copy(file.data(), file.size(),
                                           "test.plait", 0, &loaded));
  executable.reset(loaded);
  expectSuccess(plait_executable_find_function(loaded, nullptr, &main));
  plait_session *created = nullptr;
  expectSuccess(plait_session_create(loaded, &created));
  session.reset(created);
}

plait_error *Loaded::call(const std::vector<DLTensor> &arguments,
                          const std::vector<DLTensor> &results) const {
  return plait_session_call(session.get(), main, arguments.data(),
                            arguments.size(), results.data(), results.size());
}

} // namespace plait::test
