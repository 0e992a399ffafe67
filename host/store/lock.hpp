// A lock on a folder that needs no flock, which some cluster file systems refuse or keep local.
//
// A contender creates a file named after its machine and process, and then lists the folder. If it
// sees another's live file, it removes its own. Of two that race, the later always sees the
// earlier. A file is dead once its process has gone or, if that ran on another machine, once it has
// not been refreshed for kLockLifetime.
#ifndef UELU_HOST_STORE_LOCK_HPP_
#define UELU_HOST_STORE_LOCK_HPP_

#include <absl/status/statusor.h>

#include <chrono>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace uelu::host {

inline constexpr std::chrono::seconds kLockLifetime(120);

class Lock {
 public:
  // Takes the lock without waiting. Null if another process holds it, or wants it at the same
  // moment.
  static absl::StatusOr<std::unique_ptr<Lock>> Try(const std::filesystem::path& folder,
                                                   std::string_view name);
  // Waits until it has the lock. Cancelled if a stop signal comes first.
  static absl::StatusOr<std::unique_ptr<Lock>> Await(const std::filesystem::path& folder,
                                                     std::string_view name);

  // The holder's last note; empty if nobody holds it. Writes nothing.
  static std::optional<std::string> Peek(const std::filesystem::path& folder,
                                         std::string_view name);
  // Who has it and how to free it, such as "process 12 on this machine, which holds FILE".
  static std::string Holder(const std::filesystem::path& folder, std::string_view name);

  // Whether there is a file of this lock, live or dead.
  static bool HasTraces(const std::filesystem::path& folder, std::string_view name);

  explicit Lock(std::filesystem::path file) : file_(std::move(file)) {}
  Lock(const Lock&) = delete;
  Lock& operator=(const Lock&) = delete;
  ~Lock();

  // Keeps the lock alive, and stores a note for Peek. False if the lock has been lost, as when it
  // lapsed and another process took it.
  bool Refresh(std::string_view note = "") const;

  // The lock's file, which exists for as long as the lock is held.
  const std::filesystem::path& file() const { return file_; }

 private:
  std::filesystem::path file_;
};

}  // namespace uelu::host

#endif  // UELU_HOST_STORE_LOCK_HPP_
