#include "sdk/base/process.hpp"

#include <absl/cleanup/cleanup.h>
#include <absl/strings/ascii.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <boost/asio/io_context.hpp>
#include <boost/process/v2/environment.hpp>
#include <boost/process/v2/process.hpp>
#include <csignal>
#include <cstring>
#include <thread>
#include <utility>

#include "sdk/base/files.hpp"
#include "sdk/base/status.hpp"

namespace uelu {
namespace {

namespace fs = std::filesystem;
namespace bp = boost::process::v2;

boost::asio::io_context& Context() {
  thread_local boost::asio::io_context context;
  return context;
}

std::vector<bp::environment::key_value_pair> EnvironmentOf(const Invocation& invocation) {
  std::vector<bp::environment::key_value_pair> entries;
  for (const bp::environment::key_value_pair_view entry : bp::environment::current()) {
    if (!invocation.environment.contains(entry.key().string())) entries.emplace_back(entry);
  }
  for (const auto& [name, value] : invocation.environment) {
    if (value) entries.emplace_back(absl::StrCat(name, "=", *value));
  }
  return entries;
}

Exit ExitOf(int status) {
  return WIFSIGNALED(status) ? Exit{128 + WTERMSIG(status), WTERMSIG(status)}
                             : Exit{WEXITSTATUS(status)};
}

// Ties the child's life to ours, and gives it its streams and folder. on_exec_setup runs between
// fork and exec, so it may not allocate.
struct ChildInitialiser {
  std::array<int, 3> streams;
  const char* directory;
  bool own_group;
  pid_t parent = getpid();

  template <typename... Ignored>
  bp::error_code on_exec_setup(Ignored&&...) const {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent) _exit(1);
    if (own_group) setpgid(0, 0);
    // Duplicates all three first, since one stream's source may be descriptor 0, 1 or 2 itself.
    std::array<int, 3> copies{};
    for (int i = 0; i < 3; ++i) {
      const int source = streams[i] >= 0 ? streams[i] : open("/dev/null", O_RDWR | O_CLOEXEC);
      copies[i] = fcntl(source, F_DUPFD_CLOEXEC, 3);
    }
    for (int i = 0; i < 3; ++i) {
      if (dup2(copies[i], i) < 0) return {errno, boost::system::system_category()};
    }
    if (*directory != '\0' && chdir(directory) != 0) {
      return {errno, boost::system::system_category()};
    }
    return {};
  }
};

std::string ContentOf(int file) {
  std::string content(std::max<off_t>(0, lseek(file, 0, SEEK_END)), '\0');
  content.resize(std::max<ssize_t>(0, pread(file, content.data(), content.size(), 0)));
  return content;
}

}  // namespace

std::string Exit::Describe() const {
  if (signal == 0) return absl::StrCat("exited with status ", code);
  static const std::map<int, const char*> kNames = {
      {SIGHUP, "SIGHUP"},   {SIGINT, "SIGINT"},   {SIGILL, "SIGILL"},   {SIGABRT, "SIGABRT"},
      {SIGBUS, "SIGBUS"},   {SIGFPE, "SIGFPE"},   {SIGKILL, "SIGKILL"}, {SIGSEGV, "SIGSEGV"},
      {SIGPIPE, "SIGPIPE"}, {SIGTERM, "SIGTERM"}, {SIGXCPU, "SIGXCPU"}, {SIGXFSZ, "SIGXFSZ"}};
  const auto name = kNames.find(signal);
  return absl::StrCat("was killed by ",
                      name == kNames.end() ? absl::StrCat("signal ", signal) : name->second, " (",
                      strsignal(signal), ")");
}

struct Process::Child : bp::process {};

absl::StatusOr<Process> Process::Start(const Invocation& invocation, const Streams& streams) {
  const fs::path program = invocation.program.has_parent_path() ? fs::absolute(invocation.program)
                                                                : FindProgram(invocation.program);
  if (program.empty()) return NotFound(invocation.program.string(), " is not in PATH");
  const auto environment = EnvironmentOf(invocation);
  bp::error_code error;
  bp::process child =
      bp::default_process_launcher()(Context(), error, bp::filesystem::path(program.string()),
                                     invocation.arguments, bp::process_environment(environment),
                                     ChildInitialiser{{streams.in, streams.out, streams.err},
                                                      invocation.directory.c_str(),
                                                      invocation.own_group});
  if (error) {
    return absl::Status(
        error.value() == ENOENT ? absl::StatusCode::kNotFound : absl::StatusCode::kUnavailable,
        absl::StrCat("cannot start ", program.string(), ": ", error.message()));
  }
  // Boost's SIGCHLD handler serves only asynchronous waits, and would interrupt our system calls.
  std::signal(SIGCHLD, SIG_DFL);
  return Process(std::unique_ptr<Child>(new Child{std::move(child)}));
}

Process::Process(std::unique_ptr<Child> child) : child_(std::move(child)) {}
Process::Process(Process&& other) noexcept = default;
Process::~Process() {
  if (bp::error_code ignored; child_ != nullptr && child_->running(ignored)) Signal(SIGKILL);
}

int Process::pid() const { return child_->id(); }

void Process::Signal(int signal) const {
  if (child_->running()) kill(getpgid(pid()) == pid() ? -pid() : pid(), signal);
}

Exit Process::Wait() {
  child_->wait();
  return ExitOf(child_->native_exit_code());
}

std::optional<Exit> Process::WaitFor(std::chrono::milliseconds patience) {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  while (child_->running()) {
    if (std::chrono::steady_clock::now() >= deadline) return std::nullopt;
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
  return Wait();
}

absl::StatusOr<ProgramOutput> RunProgram(const Invocation& invocation,
                                         std::optional<std::chrono::milliseconds> limit) {
  // Files in memory, which unlike pipes never fill.
  const int out = memfd_create("stdout", MFD_CLOEXEC);
  const int err = memfd_create("stderr", MFD_CLOEXEC);
  const absl::Cleanup closer = [=] {
    close(out);
    close(err);
  };
  if (out < 0 || err < 0) return absl::ErrnoToStatus(errno, "cannot capture a program's output");
  // Appending keeps the output of the program's own children whole.
  for (const int file : {out, err}) fcntl(file, F_SETFL, O_APPEND);
  UELU_ASSIGN_OR_RETURN(Process child, Process::Start(invocation, {.out = out, .err = err}));
  const std::optional<Exit> exit = limit ? child.WaitFor(*limit) : child.Wait();
  if (!exit) {
    return absl::DeadlineExceededError(absl::StrCat(
        invocation.program.string(), " did not finish within ", limit->count() / 1000.0, " s"));
  }
  return ProgramOutput{*exit, ContentOf(out), ContentOf(err)};
}

absl::StatusOr<std::vector<std::string>> ProcessStat(int pid) {
  UELU_ASSIGN_OR_RETURN(const std::string stat, ReadFile(absl::StrCat("/proc/", pid, "/stat")));
  std::vector<std::string> fields =
      absl::StrSplit(stat.substr(stat.rfind(')') + 1), ' ', absl::SkipEmpty());
  return fields;
}

fs::path FindProgram(const std::string& name) {
  const fs::path found = bp::environment::find_executable(name).string();
  return found.empty() ? found : fs::absolute(found);
}

std::string ShellLine(const std::vector<std::string>& words) {
  return absl::StrJoin(words, " ", [](std::string* line, const std::string& word) {
    const bool plain = !word.empty() && word[0] != '=' && std::ranges::all_of(word, [](char c) {
      return absl::ascii_isalnum(c) || std::string_view("_-+=.,/:@%").find(c) != std::string::npos;
    });
    *line += plain ? word : absl::StrCat("'", absl::StrReplaceAll(word, {{"'", "'\\''"}}), "'");
  });
}

}  // namespace uelu
