#include "sdk/archive/reader.hpp"

#include <absl/cleanup/cleanup.h>
#include <archive.h>
#include <archive_entry.h>

#include <cerrno>
#include <clocale>
#include <system_error>

#include "sdk/base/status.hpp"

namespace uelu {

ArchiveReader::ArchiveReader() : archive_(archive_read_new(), archive_read_free) {}

absl::StatusOr<ArchiveReader> ArchiveReader::Open(const std::filesystem::path& path,
                                                  Format format) {
  ArchiveReader reader;
  archive* handle = reader.archive_.get();
  // libarchive's other zip reader, the streaming one, would accept a truncated file.
  if (format != Format::kTar) archive_read_support_format_zip_seekable(handle);
  if (format == Format::kZipWithoutChecksums) archive_read_set_options(handle, "zip:ignorecrc32");
  if (format == Format::kTar || format == Format::kAny) {
    archive_read_support_format_tar(handle);
    archive_read_support_filter_bzip2(handle);
    archive_read_support_filter_gzip(handle);
    archive_read_support_filter_xz(handle);
    archive_read_support_filter_zstd(handle);
  }
  if (format == Format::kAny) {
    archive_read_support_format_raw(handle);
    archive_read_support_format_empty(handle);
  }
  if (archive_read_open_filename(handle, path.c_str(), 1 << 16) != ARCHIVE_OK) {
    return reader.Damaged();
  }
  return reader;
}

absl::StatusOr<std::optional<std::string>> ArchiveReader::Next() {
  // libarchive converts names to the thread's locale, and drops those that the locale cannot spell.
  static const locale_t kUtf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  const absl::Cleanup restore = [previous = uselocale(kUtf8)] { uselocale(previous); };

  while (true) {
    archive_entry* entry = nullptr;
    const int outcome = archive_read_next_header(archive_.get(), &entry);
    if (outcome == ARCHIVE_EOF) return std::nullopt;
    if (outcome != ARCHIVE_OK && outcome != ARCHIVE_WARN) return Damaged();
    if (archive_format(archive_.get()) == ARCHIVE_FORMAT_RAW) return "";
    const char* name = archive_entry_pathname(entry);
    if (name != nullptr && archive_entry_filetype(entry) == AE_IFREG) return name;
  }
}

absl::StatusOr<std::size_t> ArchiveReader::Read(std::span<char> buffer) {
  std::size_t filled = 0;
  while (filled < buffer.size()) {
    const la_ssize_t count =
        archive_read_data(archive_.get(), buffer.data() + filled, buffer.size() - filled);
    if (count < 0) return Damaged();
    if (count == 0) break;
    filled += count;
  }
  return filled;
}

absl::Status ArchiveReader::Damaged() const {
  const int error = archive_errno(archive_.get());
  if (error == ENOENT || error == EACCES || error == EIO || error == ESTALE) {
    return {error == ENOENT ? absl::StatusCode::kNotFound : absl::StatusCode::kUnavailable,
            "cannot be read: " + std::generic_category().message(error)};
  }
  const char* cause = archive_error_string(archive_.get());
  return Invalid("the archive is truncated or damaged (", cause == nullptr ? "unreadable" : cause,
                 ")");
}

}  // namespace uelu
