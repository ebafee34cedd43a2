// NumPy's .npy format, and .npz: a zip archive of such files.

#include "ArrayFiles.h"
#include "Failure.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/Regex.h"

#include <zip.h>

using namespace llvm;

namespace plait::tool {

constexpr StringLiteral kNpyMagic = "\x93NUMPY";
/// NumPy's own limit.
constexpr size_t kMaxHeaderBytes = 10'000;
/// For an archive that is smaller itself: zeros deflate to a thousandth.
constexpr uint64_t kMaxDecompressedBytes = uint64_t{16} << 30;

/// NumPy's letter for each kind of element. It saves the types of ml_dtypes as
/// opaque bytes, and only bfloat16 has two.
constexpr std::pair<char, uint8_t> kKinds[] = {
    {'b', PLAIT_DL_BOOL}, {'i', kDLInt},     {'u', kDLUInt},
    {'f', kDLFloat},      {'c', kDLComplex}, {'V', kDLBfloat}};

//===-- .npy --------------------------------------------------------------===//

namespace {
struct NpyHeader {
  DLDataType dtype;
  bool bigEndian;
  bool fortranOrder;
  Shape shape;
};
} // namespace

/// `descr` is like '<f4', quotes included.
static DLDataType parseElementType(StringRef descr, StringRef name) {
  StringRef code = descr.trim("'\"").ltrim("<>|=");
  if (code == "V1")
    return kOpaqueByte;
  // The only one of ml_dtypes' types that calls itself a float.
  if (code == "f1")
    return {PLAIT_DL_F8E5M2, 8, 1};
  uint8_t bytes = 0;
  for (auto [letter, kind] : kKinds) {
    if (!code.starts_with(letter) || !to_integer(code.substr(1), bytes, 10))
      continue;
    DLDataType dtype = {kind, static_cast<uint8_t>(8 * bytes), 1};
    if (bytes <= 16 && plait_dtype_name(dtype))
      return dtype;
  }
  fail(Refused,
       "{0} has NumPy's element type {1}; Plait reads booleans, integers, and "
       "real and complex floats of up to 64 bits",
       name, descr);
}

/// The header is a Python dictionary with three keys.
static NpyHeader parseHeader(StringRef text, StringRef name) {
  auto field = [&](StringRef key, StringRef valuePattern) {
    SmallVector<StringRef> groups;
    Regex pattern(
        ("['\"]" + key + "['\"][[:space:]]*:[[:space:]]*(" + valuePattern + ")")
            .str());
    if (!pattern.match(text, &groups))
      fail(Refused, "{0} is damaged: its header has no valid {1}", name, key);
    return groups[1];
  };
  StringRef descr = field("descr", R"('[^']*'|"[^"]*"|\[.*\])");
  NpyHeader header = {parseElementType(descr, name),
                      descr.contains('>'),
                      field("fortran_order", "True|False") == "True",
                      {}};
  SmallVector<StringRef> sizes;
  // Python 2 wrote an L after each.
  SplitString(field("shape", R"(\([0-9L, ]*\))"), sizes, "(L), ");
  for (StringRef size : sizes)
    if (!to_integer(size, header.shape.emplace_back(), 10))
      fail(Refused, "{0} is damaged: it has the size {1}", name, size);
  return header;
}

static Array transposed(const Array &source) {
  Array array(source.dtype(), {source.shape().rbegin(), source.shape().rend()});
  const Shape &shape = array.shape();
  size_t width = array.elementBytes();
  for (size_t index = 0; index < array.elementCount(); ++index) {
    size_t rest = index;
    size_t rowMajor = 0;
    for (int64_t size : shape) {
      rowMajor = rowMajor * size + rest % size;
      rest /= size;
    }
    copy(source.bytes().slice(index * width, width),
         &array.bytes()[rowMajor * width]);
  }
  return array;
}

bool isNpy(StringRef bytes) { return bytes.starts_with(kNpyMagic); }

static Array readNpy(ByteStream &file, uint64_t fileSize, StringRef name,
                     ChooseBox choose) {
  uint64_t left = fileSize;
  auto claim = [&](uint64_t size) {
    if (left < size)
      fail(Refused, "{0} is truncated: it has {1} bytes and needs {2} more",
           name, fileSize, size - left);
    left -= size;
  };
  auto take = [&](size_t size) {
    claim(size);
    std::string bytes(size, 0);
    file.read({bytes.data(), size});
    return bytes;
  };
  if (fileSize < kNpyMagic.size() || take(kNpyMagic.size()) != kNpyMagic)
    fail(Refused, "{0} is not a .npy file", name);

  std::string both = take(2);
  int version = static_cast<uint8_t>(both[0]),
      minor = static_cast<uint8_t>(both[1]);
  if (version < 1 || version > 3 || minor != 0)
    fail(Refused, "{0} has .npy version {1}.{2}; Plait reads 1.0, 2.0 and 3.0",
         name, version, minor);
  size_t headerSize = version == 1 ? support::endian::read16le(take(2).data())
                                   : support::endian::read32le(take(4).data());
  if (headerSize > kMaxHeaderBytes)
    fail(Refused, "{0} has a header of {1} bytes, but the limit is {2}", name,
         headerSize, kMaxHeaderBytes);
  NpyHeader header = parseHeader(take(headerSize), name);
  int64_t size = denseBytes(header.dtype, header.shape);
  if (size < 0)
    fail(Refused, "{0} is damaged: the size of {1} overflows 64 bits", name,
         formatType(header.dtype, header.shape));
  claim(size);

  Box box = choose(header.shape);
  if (header.fortranOrder)
    for (Shape *sizes : {&header.shape, &box.starts, &box.sizes})
      std::ranges::reverse(*sizes);
  Array array = readBox(file, header.dtype, header.shape, box);
  if (header.fortranOrder)
    array = transposed(array);
  if (header.bigEndian) {
    size_t width =
        array.elementBytes() / (header.dtype.code == kDLComplex ? 2 : 1);
    for (char *next = array.bytes().begin(); next < array.bytes().end();
         next += width)
      std::reverse(next, next + width);
  }
  return array;
}

StoredArray openNpy(const File &file) {
  return {"", [file](ChooseBox choose) {
            MemoryStream bytes(file->getBuffer());
            return readNpy(bytes, file->getBufferSize(),
                           file->getBufferIdentifier(), choose);
          }};
}

/// Everything that precedes the elements, in version 2 of the format.
static std::string npyPrefix(const Array &array) {
  uint8_t code =
      isForeignToNumPy(array.dtype()) ? kDLBfloat : array.dtype().code;
  const auto *kind =
      find_if(kKinds, [&](auto known) { return known.second == code; });
  std::string header = formatv(
      "{{'descr': '<{0}{1}', 'fortran_order': False, 'shape': ({2}{3})}",
      kind->first, array.elementBytes(), iterator_range(array.shape()),
      array.shape().size() == 1 ? "," : "");
  std::string prefix = kNpyMagic.str() + std::string("\2\0size", 6);
  header.resize(alignTo(prefix.size() + header.size() + 1, 64) - prefix.size(),
                ' ');
  header.back() = '\n';
  support::endian::write32le(&prefix[prefix.size() - 4], header.size());
  return prefix + header;
}

//===-- .npz --------------------------------------------------------------===//

using Archive = std::unique_ptr<zip_t, decltype(&zip_discard)>;

/// Opens the archive in the source that `createSource` returns.
static Archive openArchive(function_ref<zip_source_t *(zip_error_t *)> create,
                           int flags, const Twine &failure) {
  zip_error_t error;
  zip_error_init(&error);
  zip_source_t *source = create(&error);
  zip_t *archive =
      source ? zip_open_from_source(source, flags, &error) : nullptr;
  std::string cause = zip_error_strerror(&error);
  zip_error_fini(&error);
  if (!archive) {
    zip_source_free(source);
    fail(Refused, "{0}: {1}", failure.str(), cause);
  }
  return {archive, zip_discard};
}

static zip_stat_t describeMember(zip_t *archive, int64_t index) {
  zip_stat_t member;
  zip_stat_init(&member);
  zip_stat_index(archive, index, 0, &member);
  return member;
}

namespace {
class MemberStream : public ByteStream {
public:
  MemberStream(zip_t *archive, int64_t index, StringRef path)
      : stated(describeMember(archive, index)), path(path),
        member(zip_fopen_index(archive, index, 0), zip_fclose) {
    if (!member)
      fail(Refused, "cannot read {0}: {1}", path, zip_strerror(archive));
  }

  void read(MutableArrayRef<char> target) override {
    while (!target.empty()) {
      size_t got = readSome(target);
      if (got == 0)
        fail(Refused,
             "{0} is damaged: a file in it has less than its {1} bytes", path,
             stated.size);
      target = target.drop_front(got);
    }
  }

  void skip(uint64_t count) override {
    if (count > 0 && stated.comp_method == ZIP_CM_STORE)
      position += require(zip_fseek(member.get(), static_cast<int64_t>(count),
                                    SEEK_CUR)) +
                  count;
    else
      for (; count > 0; count -= std::min(count, spare.size()))
        read(MutableArrayRef(spare).take_front(count));
  }

  /// The checksum is verified at the end of the data, if none was skipped.
  void finish(bool isWhole) {
    while (isWhole && readSome(spare) > 0) {
    }
  }

  const zip_stat_t stated;

private:
  uint64_t require(int64_t outcome) const {
    if (outcome < 0)
      fail(Refused, "{0} is damaged: {1}", path,
           zip_file_strerror(member.get()));
    return outcome;
  }

  size_t readSome(MutableArrayRef<char> target) {
    size_t got = require(zip_fread(member.get(), target.data(), target.size()));
    position += got;
    if (position > stated.size)
      fail(Refused, "{0} is damaged: a file in it has more than its {1} bytes",
           path, stated.size);
    return got;
  }

  StringRef path;
  std::unique_ptr<zip_file_t, decltype(&zip_fclose)> member;
  uint64_t position = 0;
  std::vector<char> spare = std::vector<char>(size_t{1} << 16);
};
} // namespace

static Array readMember(zip_t *archive, int64_t index, StringRef path,
                        ChooseBox choose) {
  MemberStream member(archive, index, path);
  bool isWhole = true;
  Array array = readNpy(member, member.stated.size,
                        (member.stated.name + (" in " + path)).str(),
                        [&](const Shape &shape) {
                          Box box = choose(shape);
                          isWhole = box.sizes == shape;
                          return box;
                        });
  member.finish(isWhole);
  return array;
}

bool isNpz(StringRef bytes) {
  return bytes.starts_with("PK\3\4") || bytes.starts_with("PK\5\6");
}

std::vector<StoredArray> openNpz(const File &file) {
  StringRef path = file->getBufferIdentifier();
  std::shared_ptr<zip_t> archive = openArchive(
      [&](zip_error_t *error) {
        return zip_source_buffer_create(file->getBufferStart(),
                                        file->getBufferSize(), 0, error);
      },
      ZIP_RDONLY, path + " is damaged");
  std::vector<StoredArray> arrays;
  int64_t count = zip_get_num_entries(archive.get(), 0);
  uint64_t total = 0;
  for (int64_t index = 0; index < count; ++index)
    total = SaturatingAdd(total, describeMember(archive.get(), index).size);
  if (total > std::max(kMaxDecompressedBytes, file->getBufferSize()))
    fail(Refused,
         "{0} would decompress to {1} bytes, but the limit is {2}; save the "
         "arrays without compression",
         path, total, kMaxDecompressedBytes);
  arrays.reserve(count);
  for (int64_t index = 0; index < count; ++index) {
    StringRef name = zip_get_name(archive.get(), index, 0);
    name.consume_back(".npy");
    arrays.push_back(
        {name.str(), [file, archive, index, path](ChooseBox choose) {
           return readMember(archive.get(), index, path, choose);
         }});
  }
  return arrays;
}

void writeNpz(const std::string &path, ArrayRef<NamedArray> arrays) {
  // libzip would delete the file instead.
  if (arrays.empty())
    fail(Refused, "cannot write {0}: there is no array to save", path);
  // libzip writes a temporary file, and renames it when it is complete.
  Archive archive = openArchive(
      [&](zip_error_t *error) {
        return zip_source_file_create(path.c_str(), 0, -1, error);
      },
      ZIP_CREATE | ZIP_TRUNCATE, "cannot write " + path);
  auto require = [&](bool succeeded) {
    if (!succeeded)
      fail(Refused, "cannot write {0}: {1}", path, zip_strerror(archive.get()));
  };

  std::vector<std::string> prefixes(arrays.size());
  for (auto [named, prefix] : zip_equal(arrays, prefixes)) {
    prefix = npyPrefix(named.array);
    MutableArrayRef<char> data = named.array.bytes();
    zip_buffer_fragment_t parts[] = {
        {reinterpret_cast<uint8_t *>(prefix.data()), prefix.size()},
        {reinterpret_cast<uint8_t *>(data.data()), data.size()}};
    zip_source_t *source =
        zip_source_buffer_fragment(archive.get(), parts, std::size(parts), 0);
    require(source != nullptr);
    int64_t index =
        zip_file_add(archive.get(), (named.name + ".npy").c_str(), source, 0);
    require(index >= 0 && zip_set_file_compression(archive.get(), index,
                                                   ZIP_CM_STORE, 0) == 0);
  }
  require(zip_close(archive.get()) == 0);
  std::ignore = archive.release();
}

} // namespace plait::tool
