// Running other programs. A child never outlives the thread that started it.
#ifndef UELU_SDK_BASE_PROCESS_HPP_
#define UELU_SDK_BASE_PROCESS_HPP_

#include <absl/status/statusor.h>

#include <chrono>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace uelu {

struct Invocation {
  std::filesystem::path program;  // a bare name is looked for in PATH
  std::vector<std::string> arguments{};
  std::filesystem::path directory{};  // empty for this process's own
  // Changes to this process's environment. std::nullopt removes a variable.
  std::map<std::string, std::optional<std::string>> environment{};
  // Whether the child gets its own process group, so that a signal reaches its children too.
  bool own_group = false;
};

struct Exit {
  int code = 0;    // 128 + signal after a signal, as in a shell
  int signal = 0;  // the signal that killed the process; 0 if it exited

  bool ok() const { return code == 0; }
  // Such as "exited with status 3" or "was killed by SIGSEGV (Segmentation fault)".
  std::string Describe() const;
};

// File descriptors for a child; -1 gives it /dev/null. It inherits no others.
struct Streams {
  int in = -1;
  int out = -1;
  int err = -1;
};

class Process {
 public:
  // NotFound if there is no such program.
  static absl::StatusOr<Process> Start(const Invocation& invocation, const Streams& streams = {});

  Process(Process&& other) noexcept;
  Process& operator=(Process&&) = delete;
  ~Process();  // kills the child if it still runs

  int pid() const;
  void Signal(int signal) const;
  Exit Wait();
  // As Wait, but empty if the child is still running after `patience`.
  std::optional<Exit> WaitFor(std::chrono::milliseconds patience);

 private:
  struct Child;
  explicit Process(std::unique_ptr<Child> child);

  std::unique_ptr<Child> child_;
};

struct ProgramOutput {
  Exit exit;
  std::string out;
  std::string err;
};

// Runs a program and captures its output. A failing program is not an error here: look at `exit`.
// One that takes longer than `limit` is killed, which gives DeadlineExceeded.
absl::StatusOr<ProgramOutput> RunProgram(const Invocation& invocation,
                                         std::optional<std::chrono::milliseconds> limit = {});

// The fields of /proc/PID/stat that follow the name: the state, the parent's id, and so on.
absl::StatusOr<std::vector<std::string>> ProcessStat(int pid);

// The first executable of that name in PATH; empty if there is none.
std::filesystem::path FindProgram(const std::string& name);

// The words as one line that a POSIX shell splits into the same words.
std::string ShellLine(const std::vector<std::string>& words);

}  // namespace uelu

#endif  // UELU_SDK_BASE_PROCESS_HPP_
