// Letting one process do what several want done, such as a download.
#ifndef UELU_PLUGINS_EXPERIMENTS_DATA_FILE_LOCK_HPP_
#define UELU_PLUGINS_EXPERIMENTS_DATA_FILE_LOCK_HPP_

#include <absl/functional/function_ref.h>
#include <absl/status/statusor.h>

#include <cstdio>
#include <filesystem>
#include <memory>

namespace uelu::data {

class FileLock {
 public:
  // While another process has the lock, this calls `wait` again and again, until that fails.
  static absl::StatusOr<FileLock> Take(const std::filesystem::path& path,
                                       absl::FunctionRef<absl::Status(bool is_first_wait)> wait);

  // False where the file system has no locks, so that others may be at work too.
  bool is_held() const { return file_ != nullptr; }

 private:
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_{nullptr, std::fclose};
};

}  // namespace uelu::data

#endif  // UELU_PLUGINS_EXPERIMENTS_DATA_FILE_LOCK_HPP_
