// A lock between processes, so that only one of them downloads or tokenises a dataset.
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
  // Takes the lock, which the result holds until it is destroyed. While another process has it,
  // this calls `wait` repeatedly. `wait` should sleep briefly, and returns an error to give up.
  static absl::StatusOr<FileLock> Take(const std::filesystem::path& path,
                                       absl::FunctionRef<absl::Status(bool is_first_wait)> wait);

  // False if no lock could be taken, as on a file system without locks. Other processes may then be
  // doing the same work.
  bool is_held() const { return file_ != nullptr; }

 private:
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_{nullptr, std::fclose};
};

}  // namespace uelu::data

#endif  // UELU_PLUGINS_EXPERIMENTS_DATA_FILE_LOCK_HPP_
