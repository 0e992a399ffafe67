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
#include <boost/process/v2/process.hpp>
#include <csignal>
#include <cstring>
#include <thread>
#include <utility>

#include "sdk/base/status.hpp"

namespace uelu {
namespace {

namespace fs = std::filesystem;
namespace bp = boost::process::v2;

std::vector<std::string> EnvironmentOf(const Invocation& invocation) {
  std::vector<std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string name(*entry, std::strcspn(*entry, "="));
    if (!invocation.environment.contains(name)) entries.emplace_back(*entry);
  }
  for (const auto& [name, value] : invocation.environment) {
    if (value) entries.push_back(absl::StrCat(name, "=", *value));
  }
  return entries;
}

// A Boost.Process initialiser. on_exec_setup runs between fork and exec, so it may not allocate.
struct ChildSetup {
  std::array<int, 3> streams;
  const char* directory;
  const char* const* environment;
  pid_t parent = getpid();

  template <typename Launcher, typename... Ignored>
  bp::error_code on_setup(Launcher& launcher, Ignored&&...) const {
    launcher.env = environment;
    return {};
  }

  template <typename... Ignored>
  bp::error_code on_exec_setup(Ignored&&...) const {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent) _exit(1);
    // Copies first, since one stream's source may be another's number.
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

absl::StatusOr<Process> Process::Start(const Invocation& invocation, const Streams& streams) {
  const fs::path program = invocation.program.has_parent_path() ? fs::absolute(invocation.program)
                                                                : FindProgram(invocation.program);
  if (program.empty()) {
    return absl::NotFoundError(absl::StrCat(invocation.program.string(), " is not in PATH"));
  }
  const std::vector<std::string> entries = EnvironmentOf(invocation);
  std::vector<const char*> environment(entries.size() + 1);
  std::ranges::transform(entries, environment.begin(), &std::string::c_str);

  boost::asio::io_context context;
  bp::error_code error;
  bp::process child = bp::default_process_launcher()(
      context, error, bp::filesystem::path(program.string()), invocation.arguments,
      ChildSetup{{streams.in, streams.out, streams.err},
                 invocation.directory.c_str(),
                 environment.data()});
  if (error) {
    return absl::Status(
        error.value() == ENOENT ? absl::StatusCode::kNotFound : absl::StatusCode::kUnavailable,
        absl::StrCat("cannot start ", program.string(), ": ", error.message()));
  }
  return Process(child.detach().id());
}

Process::Process(Process&& other) noexcept
    : pid_(other.pid_), exit_(std::exchange(other.exit_, Exit{})) {}

Process::~Process() {
  Signal(SIGKILL);
  Wait();
}

void Process::Signal(int signal) const {
  if (!exit_) kill(pid_, signal);
}

void Process::Reap(int options) {
  if (exit_) return;
  int status = 0;
  const pid_t reaped = waitpid(pid_, &status, options);
  if (reaped == pid_) {
    exit_ = WIFSIGNALED(status) ? Exit{128 + WTERMSIG(status), WTERMSIG(status)}
                                : Exit{WEXITSTATUS(status)};
  } else if (reaped < 0 && errno != EINTR) {
    exit_ = Exit{1};  // SIGCHLD is ignored, so the status is lost.
  }
}

Exit Process::Wait() {
  while (!exit_) Reap(0);
  return *exit_;
}

std::optional<Exit> Process::WaitFor(std::chrono::milliseconds patience) {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  for (Reap(WNOHANG); !exit_ && std::chrono::steady_clock::now() < deadline; Reap(WNOHANG)) {
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
  return exit_;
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

fs::path FindProgram(const std::string& name) {
  const char* folders = std::getenv("PATH");
  for (const std::string_view folder :
       absl::StrSplit(folders == nullptr ? "/usr/bin:/bin" : folders, ':', absl::SkipEmpty())) {
    const fs::path candidate = fs::path(folder) / name;
    std::error_code ignored;
    if (fs::is_regular_file(candidate, ignored) && access(candidate.c_str(), X_OK) == 0) {
      return fs::absolute(candidate);
    }
  }
  return {};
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
