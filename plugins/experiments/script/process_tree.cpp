#include "plugins/experiments/script/process_tree.hpp"

#include <absl/strings/numbers.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_split.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <iostream>
#include <map>
#include <set>
#include <system_error>
#include <thread>
#include <vector>

#include "sdk/base/files.hpp"

namespace uelu::script {
namespace {

constexpr const char* kMarkName = "UELU_RUN";

// Identifies a run by its folder's inode: the same by any path to it, and different for a copy.
std::string MarkOf(const std::filesystem::path& folder) {
  struct stat about{};
  if (stat(folder.c_str(), &about) != 0) throw std::system_error(errno, std::generic_category());
  return absl::StrCat(about.st_dev, "-", about.st_ino);
}

bool HasMark(const std::filesystem::path& process, const std::string& mark) {
  const std::string environment = ReadFile(process / "environ").value_or("");
  const std::vector<std::string_view> entries = absl::StrSplit(environment, '\0');
  return std::ranges::count(entries, mark) > 0;
}

// Signals the processes with the mark, their descendants and the keeper's. Returns whether any of
// them was alive.
bool SignalAll(const std::string& mark, int keeper, int signal) {
  std::multimap<int, int> children;
  std::set<int> zombies;
  std::vector<int> waiting = {keeper};
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator("/proc", ignored)) {
    int pid = 0;
    if (!absl::SimpleAtoi(entry.path().filename().string(), &pid)) continue;
    const std::vector<std::string> fields = ProcessStat(pid).value_or(std::vector<std::string>());
    int parent = 0;
    if (fields.size() < 2 || !absl::SimpleAtoi(fields[1], &parent)) continue;
    if (parent != 0) children.emplace(parent, pid);
    if (fields[0] == "Z") zombies.insert(pid);
    if (HasMark(entry.path(), mark)) waiting.push_back(pid);
  }
  bool any_alive = false;
  for (std::set<int> seen; !waiting.empty();) {
    const int pid = waiting.back();
    waiting.pop_back();
    if (pid == 0 || !seen.insert(pid).second) continue;
    const auto [first, last] = children.equal_range(pid);
    for (auto child = first; child != last; ++child) waiting.push_back(child->second);
    if (pid != keeper && kill(pid, signal) == 0 && !zombies.contains(pid)) any_alive = true;
  }
  return any_alive;
}

// A process may start another between the listing and the kill, hence the loop.
void KillAll(const std::string& mark, int keeper) {
  while (SignalAll(mark, keeper, SIGKILL))
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
}

void ReapChildren(Process& script, int socket) {
  for (siginfo_t ended{};
       waitid(P_ALL, 0, &ended, WEXITED | WNOHANG | WNOWAIT) == 0 && ended.si_pid != 0;
       ended = {}) {
    if (ended.si_pid == script.pid()) {
      const Exit exit = script.Wait();
      send(socket, &exit, sizeof(exit), MSG_NOSIGNAL);
    }
    waitpid(ended.si_pid, nullptr, WNOHANG);
  }
}

// The keeper's main: starts the script, sends its Exit, and kills all once the socket is closed.
[[noreturn]] void RunKeeper(const Invocation& invocation, const Streams& streams,
                            const std::string& mark, int socket) {
  constexpr int kPollMilliseconds = 10;
  // A kill of the host's process group, or of every uelu-host by name, must spare the keeper.
  setpgid(0, 0);
  prctl(PR_SET_NAME, "uelu-keeper");
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  absl::StatusOr<Process> script = Process::Start(invocation, streams);
  close(streams.out);
  if (!script.ok()) {
    std::cerr << script.status().message() << '\n';
    const Exit as_in_a_shell{127};
    send(socket, &as_in_a_shell, sizeof(as_in_a_shell), MSG_NOSIGNAL);
    _exit(0);
  }
  for (pollfd owner{socket, POLLIN, 0}; poll(&owner, 1, kPollMilliseconds) <= 0;)
    ReapChildren(*script, socket);
  KillAll(mark, getpid());
  ReapChildren(*script, socket);
  _exit(0);
}

}  // namespace

ProcessTree::ProcessTree(Invocation script, const Streams& streams,
                         const std::filesystem::path& run_folder)
    : mark_(absl::StrCat(kMarkName, "=", MarkOf(run_folder))) {
  KillAll(mark_, /*keeper=*/0);  // what an earlier attempt left running
  script.environment[kMarkName] = MarkOf(run_folder);
  script.own_group = true;  // a wrapper's `kill 0` must spare the keeper too

  std::array<int, 2> sockets{};
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets.data()) != 0)
    throw std::system_error(errno, std::generic_category());
  keeper_ = fork();
  if (keeper_ < 0) throw std::system_error(errno, std::generic_category());
  close(sockets[keeper_ == 0 ? 0 : 1]);
  if (keeper_ == 0) RunKeeper(script, streams, mark_, sockets[1]);
  socket_ = sockets[0];
}

std::optional<Exit> ProcessTree::ScriptExit() {
  if (exit_) return exit_;
  Exit exit;
  const ssize_t count = recv(socket_, &exit, sizeof(exit), MSG_DONTWAIT);
  if (count > 0) exit_ = exit;
  if (count == 0) exit_ = {128 + SIGKILL, SIGKILL};  // the script dies with its keeper
  return exit_;
}

bool ProcessTree::Signal(int signal) const { return SignalAll(mark_, keeper_, signal); }

void ProcessTree::Kill() {
  if (keeper_ == 0) return;
  close(socket_);
  while (waitpid(keeper_, nullptr, 0) < 0 && errno == EINTR) {
  }
  keeper_ = 0;
  KillAll(mark_, /*keeper=*/0);
}

}  // namespace uelu::script
