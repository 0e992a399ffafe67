#include "tests/support/archives.hpp"

#include <archive.h>
#include <archive_entry.h>

namespace uelu::testing {
namespace {

la_ssize_t Append(archive* /*writer*/, void* bytes, const void* block, std::size_t size) {
  static_cast<std::string*>(bytes)->append(static_cast<const char*>(block), size);
  return static_cast<la_ssize_t>(size);
}

std::string Pack(int format, const char* filter, const ArchiveEntries& entries) {
  std::string bytes;
  archive* writer = archive_write_new();
  archive_write_set_format(writer, format);
  if (filter != nullptr) archive_write_add_filter_by_name(writer, filter);
  archive_write_set_bytes_in_last_block(writer, 1);
  archive_write_open(writer, &bytes, nullptr, Append, nullptr);
  for (const auto& [name, content] : entries) {
    archive_entry* entry = archive_entry_new();
    archive_entry_set_pathname(entry, name.c_str());
    archive_entry_set_mode(entry, AE_IFREG | 0644);
    archive_entry_set_size(entry, std::ssize(content));
    archive_write_header(writer, entry);
    archive_write_data(writer, content.data(), content.size());
    archive_entry_free(entry);
  }
  archive_write_free(writer);
  return bytes;
}

}  // namespace

std::string Zip(const ArchiveEntries& entries) {
  return Pack(ARCHIVE_FORMAT_ZIP, nullptr, entries);
}

std::string TarGz(const ArchiveEntries& entries) {
  return Pack(ARCHIVE_FORMAT_TAR_USTAR, "gzip", entries);
}

std::string Compressed(const char* filter, const std::string& content) {
  return Pack(ARCHIVE_FORMAT_RAW, filter, {{"data", content}});
}

}  // namespace uelu::testing
