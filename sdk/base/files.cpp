#include "sdk/base/files.hpp"

#include <absl/cleanup/cleanup.h>
#include <absl/strings/str_cat.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <random>
#include <system_error>

#include "sdk/base/status.hpp"

namespace uelu {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kTemporaryPrefix = ".uelu-partial-";

absl::Status CannotRead(const fs::path& path, int error) {
  return {
      error == ENOENT ? absl::StatusCode::kNotFound : absl::StatusCode::kInvalidArgument,
      absl::StrCat("cannot read ", path.string(), ": ", std::generic_category().message(error))};
}

absl::Status CannotWrite(const fs::path& path, int error) {
  const bool full = error == ENOSPC || error == EDQUOT || error == EFBIG;
  return {
      full ? absl::StatusCode::kResourceExhausted : absl::StatusCode::kUnavailable,
      absl::StrCat("cannot write ", path.string(), ": ", std::generic_category().message(error))};
}

// Flushes a file or folder to the disk. Returns the errno of a failure, or 0.
int Sync(const fs::path& path) {
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0) return errno;
  const int error = fsync(file) == 0 ? 0 : errno;
  close(file);
  return error;
}

int WriteParts(const fs::path& path, std::span<const std::string_view> parts) {
  const int file = open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  if (file < 0) return errno;
  int error = 0;
  for (std::string_view part : parts) {
    while (error == 0 && !part.empty()) {
      const ssize_t written = write(file, part.data(), part.size());
      if (written >= 0) part.remove_prefix(written);
      if (written < 0 && errno != EINTR) error = errno;
    }
  }
  if (close(file) != 0 && error == 0) error = errno;
  return error;
}

fs::path FolderOf(const fs::path& path) {
  return path.has_parent_path() ? path.parent_path() : ".";
}

}  // namespace

bool Exists(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(path, ignored);
}

absl::StatusOr<std::string> ReadFile(const fs::path& path, std::size_t max_bytes) {
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0) return CannotRead(path, errno);
  const absl::Cleanup closer = [file] { close(file); };

  std::string content;
  struct stat status{};
  if (fstat(file, &status) == 0 && S_ISREG(status.st_mode)) {
    content.reserve(std::min<std::size_t>(status.st_size, max_bytes));
  }
  std::array<char, 1 << 16> block;
  while (true) {
    const ssize_t count = read(file, block.data(), block.size());
    if (count == 0) return content;
    if (count < 0 && errno != EINTR) return CannotRead(path, errno);
    if (count > 0) content.append(block.data(), count);
    if (content.size() > max_bytes)
      return Invalid(path.string(), " is larger than the limit of ", max_bytes, " bytes");
  }
}

absl::Status MakeFolder(const fs::path& path) {
  std::error_code error;
  fs::create_directories(path, error);
  return error ? CannotWrite(path, error.value()) : absl::OkStatus();
}

absl::Status WriteFile(const fs::path& path, std::string_view content) {
  UELU_RETURN_IF_ERROR(MakeFolder(FolderOf(path)));
  return WriteFileInParts(path, {&content, 1});
}

absl::Status WriteFileInParts(const fs::path& path, std::span<const std::string_view> parts) {
  const fs::path temporary = TemporaryBeside(path);
  if (const int error = WriteParts(temporary, parts); error != 0) {
    unlink(temporary.c_str());
    return CannotWrite(path, error);
  }
  return CommitFile(temporary, path);
}

fs::path TemporaryBeside(const fs::path& path) {
  // Random, because process ids repeat across the machines that share a folder.
  std::random_device random;
  return FolderOf(path) / absl::StrCat(kTemporaryPrefix, absl::Hex(random()), absl::Hex(random()));
}

absl::Status CommitFile(const fs::path& temporary, const fs::path& path) {
  int error = Sync(temporary);
  if (error == 0 && rename(temporary.c_str(), path.c_str()) != 0) error = errno;
  if (error != 0) {
    unlink(temporary.c_str());
    return CannotWrite(path, error);
  }
  Sync(FolderOf(path));  // Some file systems cannot sync a folder; the file is whole regardless.
  return absl::OkStatus();
}

void RemoveTemporaries(const fs::path& folder) {
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
    if (entry.path().filename().string().starts_with(kTemporaryPrefix)) {
      fs::remove_all(entry.path(), ignored);
    }
  }
}

absl::StatusOr<std::filesystem::path> MakeTemporaryFolder(std::string_view purpose) {
  std::error_code ignored;
  std::string folder =
      std::filesystem::temp_directory_path(ignored) / absl::StrCat("uelu-", purpose, "-XXXXXX");
  if (mkdtemp(folder.data()) != nullptr) return folder;
  return Unavailable("cannot make a temporary folder; set TMPDIR to a writable one");
}

}  // namespace uelu
