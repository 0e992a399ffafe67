// A file for data that may be too large for memory.
#ifndef UELU_PLUGINS_EXPERIMENTS_DATA_SCRATCH_FILE_HPP_
#define UELU_PLUGINS_EXPERIMENTS_DATA_SCRATCH_FILE_HPP_

#include <absl/status/statusor.h>

#include <cstdio>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

namespace uelu::data {

// A temporary file that is written from start to end, and then read. The destructor deletes it,
// unless KeepAs has moved it.
class ScratchFile {
 public:
  static absl::StatusOr<std::unique_ptr<ScratchFile>> Create(const std::filesystem::path& folder);
  ~ScratchFile();

  absl::Status Append(std::string_view bytes);
  // Call it after the last Append.
  absl::Status Flush();
  // Gives `count` bytes from `offset`, or fewer if the file ends. Any thread may call it.
  absl::StatusOr<std::string> Read(std::size_t offset, std::size_t count) const;

  // Unlinks the file now, so that even a killed process does not leave it behind. Append and Read
  // still work.
  void Unlink() const;
  absl::Status KeepAs(const std::filesystem::path& path) const;

  const std::filesystem::path& path() const { return path_; }
  std::size_t size() const { return size_; }

 private:
  ScratchFile() = default;
  absl::Status Fault(std::string_view verb) const;

  std::filesystem::path path_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_{nullptr, std::fclose};
  std::size_t size_ = 0;
};

}  // namespace uelu::data

#endif  // UELU_PLUGINS_EXPERIMENTS_DATA_SCRATCH_FILE_HPP_
