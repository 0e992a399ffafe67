// Reading the files in an archive. Nothing is unpacked to disk, so an entry's path can do no harm.
#ifndef UELU_SDK_ARCHIVE_READER_HPP_
#define UELU_SDK_ARCHIVE_READER_HPP_

#include <absl/status/statusor.h>

#include <cstddef>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>

struct archive;

namespace uelu {

// A failure is NotFound, Unavailable if the system cannot read the file just now, or else
// InvalidArgument. The caller adds the archive's name.
class ArchiveReader {
 public:
  enum class Format {
    kZip,
    kZipWithoutChecksums,
    kTar,  // which may be compressed
    kAny,  // zip, tar, or a single file, compressed or not, which Next names ""
  };

  static absl::StatusOr<ArchiveReader> Open(const std::filesystem::path& path, Format format);

  // Moves to the next regular file and returns its name. Empty after the last.
  absl::StatusOr<std::optional<std::string>> Next();

  // Reads the next bytes of that file. It fills `buffer`, except at the file's end.
  absl::StatusOr<std::size_t> Read(std::span<char> buffer);

 private:
  ArchiveReader();
  absl::Status Damaged() const;

  std::unique_ptr<archive, int (*)(archive*)> archive_;
};

}  // namespace uelu

#endif  // UELU_SDK_ARCHIVE_READER_HPP_
