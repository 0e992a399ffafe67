#include "host/terminal/signals.hpp"

#include <atomic>
#include <csignal>

namespace uelu::host {
namespace {

std::atomic<int> first_signal = 0;
std::atomic<int> signal_count = 0;

void Note(int signal) {
  int none = 0;
  first_signal.compare_exchange_strong(none, signal);
  ++signal_count;
}

}  // namespace

void DeferStopSignals() {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGUSR1}) {
    struct sigaction action{};
    sigaction(signal, nullptr, &action);
    if (signal == SIGHUP && action.sa_handler == SIG_IGN) continue;
    action.sa_handler = Note;
    action.sa_flags = SA_RESTART;
    sigaction(signal, &action, nullptr);
  }
  // SIGPIPE is ignored, so that a study carries on when its output is piped to `head`.
  std::signal(SIGPIPE, SIG_IGN);
}

int StopSignal() { return first_signal; }
int StopSignalCount() { return signal_count; }

absl::Status CheckNotStopped() {
  return StopSignal() == 0 ? absl::OkStatus() : absl::CancelledError("interrupted");
}

}  // namespace uelu::host
