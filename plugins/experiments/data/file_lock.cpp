#include "plugins/experiments/data/file_lock.hpp"

#include <sys/file.h>

#include <cerrno>

#include "sdk/base/status.hpp"

namespace uelu::data {

absl::StatusOr<FileLock> FileLock::Take(const std::filesystem::path& path,
                                        absl::FunctionRef<absl::Status(bool is_first_wait)> wait) {
  FileLock lock;
  lock.file_.reset(std::fopen(path.c_str(), "a+e"));
  for (bool is_first = true; lock.file_ && flock(fileno(lock.file_.get()), LOCK_EX | LOCK_NB) != 0;
       is_first = false) {
    if (errno != EWOULDBLOCK) return FileLock();
    UELU_RETURN_IF_ERROR(wait(is_first));
  }
  return lock;
}

}  // namespace uelu::data
