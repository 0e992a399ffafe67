#include "host/store/lock.hpp"

#include <absl/strings/numbers.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_split.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstring>
#include <random>
#include <system_error>
#include <thread>

#include "host/terminal/console.hpp"
#include "host/terminal/signals.hpp"
#include "sdk/base/digest.hpp"
#include "sdk/base/files.hpp"
#include "sdk/base/process.hpp"
#include "sdk/base/status.hpp"

namespace uelu::host {
namespace {

namespace fs = std::filesystem;

// Two processes have the same id only if they share a kernel and a namespace of process ids.
const std::string& MachineId() {
  static const std::string kId = [] {
    std::error_code ignored;
    return Sha256()
        .Add(ReadFile("/proc/sys/kernel/random/boot_id").value_or(""))
        .Add(fs::read_symlink("/proc/self/ns/pid", ignored).string())
        .Finish()
        .substr(0, 16);
  }();
  return kId;
}

// The time at which the process started, which tells it from a later process with the same id.
// Empty if it has ended.
absl::StatusOr<std::string> BirthOf(int pid) {
  UELU_ASSIGN_OR_RETURN(const std::vector<std::string> fields, ProcessStat(pid));
  constexpr std::size_t kStartTime = 19;
  return fields.size() <= kStartTime || fields[0] == "Z" ? "" : fields[kStartTime];
}

struct LockOwner {
  int pid = 0;
  std::string birth;
};

// The process that made a lock file, whose name ends in ".MACHINE-PID-BIRTH". Empty if it is on
// another machine.
std::optional<LockOwner> LocalOwnerOf(const fs::path& file) {
  const std::vector<std::string> parts = absl::StrSplit(file.extension().string(), '-');
  int pid = 0;
  if (parts.size() != 3 || parts[0] != "." + MachineId() || !absl::SimpleAtoi(parts[1], &pid))
    return std::nullopt;
  return LockOwner{pid, parts[2]};
}

bool IsLive(const fs::path& file, fs::file_time_type now) {
  if (const std::optional<LockOwner> owner = LocalOwnerOf(file)) {
    if (const absl::StatusOr<std::string> birth = BirthOf(owner->pid); birth.ok())
      return *birth == owner->birth;
    if (kill(owner->pid, 0) != 0 && errno == ESRCH)
      return false;  // otherwise it exists, and /proc hides it as another user's
  }
  std::error_code error;
  const fs::file_time_type refreshed = fs::last_write_time(file, error);
  return !error && now - refreshed < kLockLifetime;
}

std::vector<fs::path> FilesOf(const fs::path& folder, std::string_view name) {
  std::vector<fs::path> files;
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
    if (entry.path().stem() == name) files.push_back(entry.path());
  }
  return files;
}

}  // namespace

absl::StatusOr<std::unique_ptr<Lock>> Lock::Try(const fs::path& folder, std::string_view name) {
  const fs::path mine = folder / absl::StrCat(name, ".", MachineId(), "-", getpid(), "-",
                                              BirthOf(getpid()).value_or(""));
  const int file = open(mine.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  if (file < 0 && errno == EEXIST) return nullptr;
  if (file < 0) return Unavailable("cannot write in ", folder.string(), ": ", std::strerror(errno));
  close(file);
  auto lock = std::make_unique<Lock>(mine);
  // The new file's time is the file server's clock. The clocks of a cluster's machines can differ.
  std::error_code error;
  const fs::file_time_type now = fs::last_write_time(mine, error);
  if (error) return nullptr;
  for (const fs::path& other : FilesOf(folder, name)) {
    if (other.filename() == mine.filename()) continue;
    if (IsLive(other, now)) return nullptr;
    unlink(other.c_str());
  }
  return lock;
}

absl::StatusOr<std::unique_ptr<Lock>> Lock::Await(const fs::path& folder, std::string_view name) {
  std::random_device random;
  constexpr int kSilentTries = 40;  // about two seconds
  for (int tries = 1;; ++tries) {
    UELU_ASSIGN_OR_RETURN(std::unique_ptr<Lock> lock, Try(folder, name));
    if (lock != nullptr) return lock;
    if (tries == kSilentTries) Say("Waiting for " + Holder(folder, name));
    UELU_RETURN_IF_ERROR(CheckNotStopped());
    std::this_thread::sleep_for(std::chrono::milliseconds(10 + random() % 90));
  }
}

std::optional<std::string> Lock::Peek(const fs::path& folder, std::string_view name) {
  for (const fs::path& file : FilesOf(folder, name)) {
    if (IsLive(file, fs::file_time_type::clock::now())) return ReadFile(file).value_or("");
  }
  return std::nullopt;
}

std::string Lock::Holder(const fs::path& folder, std::string_view name) {
  for (const fs::path& file : FilesOf(folder, name)) {
    if (!IsLive(file, fs::file_time_type::clock::now())) continue;
    if (const std::optional<LockOwner> owner = LocalOwnerOf(file)) {
      return absl::StrCat(
          "process ", owner->pid, " on this machine, which holds ", file.string(),
          ". If this folder is a copy of the one that it works in, delete that file.");
    }
    return absl::StrCat("a process on another machine, which holds ", file.string(),
                        ". The lock lapses ", kLockLifetime.count(),
                        " s after that process last refreshed it.");
  }
  return absl::StrCat("another uelu-host, in ", folder.string(), ".");
}

bool Lock::HasTraces(const fs::path& folder, std::string_view name) {
  return !FilesOf(folder, name).empty();
}

Lock::~Lock() { unlink(file_.c_str()); }

bool Lock::Refresh(std::string_view note) const {
  const int file = open(file_.c_str(), O_WRONLY | O_TRUNC | O_CLOEXEC);
  if (file < 0) return errno != ENOENT && errno != ESTALE;
  // On a full disk the note is lost, but the time still counts.
  if (write(file, note.data(), note.size()) <= 0) futimens(file, nullptr);
  close(file);
  return true;
}

}  // namespace uelu::host
