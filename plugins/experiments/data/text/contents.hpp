// The text in a corpus's file, which may be compressed or the only one in an archive.
#ifndef UELU_PLUGINS_EXPERIMENTS_DATA_TEXT_CONTENTS_HPP_
#define UELU_PLUGINS_EXPERIMENTS_DATA_TEXT_CONTENTS_HPP_

#include <absl/status/statusor.h>

#include <filesystem>
#include <functional>
#include <initializer_list>
#include <string>
#include <string_view>

#include "sdk/base/text_cursor.hpp"

namespace uelu::data {

// Whether the path is hidden, as .DS_Store is, or is within the __MACOSX folder of an archive.
bool IsHidden(const std::filesystem::path& path);

// Ignores letter case, and looks past a compression suffix such as .gz.
bool HasExtension(const std::filesystem::path& path,
                  std::initializer_list<std::string_view> extensions);

// A file that can be streamed several times. Only its first 64 KiB stay in memory, so it may have
// any size. Error messages start with the path.
class Contents {
 public:
  // A reading is Cancelled once `go_on` returns false.
  static absl::StatusOr<Contents> Open(const std::filesystem::path& path, std::size_t block_bytes,
                                       std::function<bool()> go_on);

  // The text from its start, as UTF-8 with LF line ends. No block ends within a character.
  TextCursor Read() const;
  // Its first 64 KiB, or as much of that as can be read.
  const std::string& opening() const { return opening_; }

  std::string path() const { return path_.string(); }
  // The name of the file within the archive, or the path itself if it is not an archive.
  const std::filesystem::path& name() const { return name_; }

 private:
  class Reading;

  Contents() = default;

  std::filesystem::path path_;
  std::filesystem::path name_;
  std::size_t block_bytes_ = 0;
  std::function<bool()> go_on_;
  bool cr_ends_lines_ = false;
  std::string opening_;
  bool opening_is_all_ = false;  // which spares a folder of small files from being opened again
};

}  // namespace uelu::data

#endif  // UELU_PLUGINS_EXPERIMENTS_DATA_TEXT_CONTENTS_HPP_
