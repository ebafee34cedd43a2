#include "Files.h"

#include "Error.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>
#include <filesystem>
#include <random>

namespace plait::runtime {
namespace {

class Descriptor {
public:
  explicit Descriptor(int number) : number(number) {}
  Descriptor(const Descriptor &) = delete;
  Descriptor &operator=(const Descriptor &) = delete;
  ~Descriptor() {
    if (number >= 0)
      close(number);
  }

  const int number;
};

void writeAll(const Descriptor &file, std::span<const std::byte> bytes,
              const std::string &path) {
  while (!bytes.empty()) {
    ssize_t written = write(file.number, bytes.data(), bytes.size());
    if (written >= 0)
      bytes = bytes.subspan(written);
    else if (errno != EINTR)
      failWithErrno(PLAIT_IO_ERROR, "cannot write ", path);
  }
}

} // namespace

Memory mapFile(const std::string &path) {
  // Without O_NONBLOCK, opening a named pipe would wait for a writer.
  Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  struct stat status = {};
  if (file.number < 0 || fstat(file.number, &status) != 0)
    failWithErrno(PLAIT_IO_ERROR, "cannot open ", path);
  if (!S_ISREG(status.st_mode))
    fail(PLAIT_IO_ERROR, "cannot open ", path, ": it is ",
         S_ISDIR(status.st_mode) ? "a directory" : "not a regular file");
  size_t size = status.st_size;
  if (size == 0)
    return {};
  void *start = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.number, 0);
  if (start == MAP_FAILED)
    failWithErrno(PLAIT_IO_ERROR, "cannot map ", path);
  madvise(start, size, MADV_HUGEPAGE);
  return {ownMapping(start, size), size};
}

void writeFileAtomically(const std::string &path,
                         std::span<const std::byte> bytes) {
  namespace fs = std::filesystem;
  std::error_code unresolved;
  // Renaming would replace a device or a pipe instead of feeding it.
  if (fs::is_other(path, unresolved)) {
    Descriptor device(open(path.c_str(), O_WRONLY | O_CLOEXEC));
    if (device.number < 0)
      failWithErrno(PLAIT_IO_ERROR, "cannot write ", path);
    writeAll(device, bytes, path);
    return;
  }

  fs::path target = fs::canonical(path, unresolved);
  if (unresolved)
    target = path;
  fs::path temporary =
      target.parent_path() / concat(".plait-", std::random_device()(), ".tmp");
  Descriptor file(
      open(temporary.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
  if (file.number < 0)
    failWithErrno(PLAIT_IO_ERROR, "cannot write ", path);
  try {
    writeAll(file, bytes, path);
    // A network's file system reports a full disk only on closing.
    if (close(dup(file.number)) != 0 ||
        std::rename(temporary.c_str(), target.c_str()) != 0)
      failWithErrno(PLAIT_IO_ERROR, "cannot write ", path);
  } catch (...) {
    unlink(temporary.c_str());
    throw;
  }
}

} // namespace plait::runtime
