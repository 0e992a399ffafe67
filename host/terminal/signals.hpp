// Requests to stop: SIGINT, SIGTERM, SIGHUP, and the SIGUSR1 that Slurm sends before a time limit.
#ifndef UELU_HOST_TERMINAL_SIGNALS_HPP_
#define UELU_HOST_TERMINAL_SIGNALS_HPP_

#include <absl/status/status.h>

namespace uelu::host {

// Installs handlers that only record these signals, so that work can be saved before the process
// ends. A SIGHUP that is ignored, as under nohup, stays ignored.
void DeferStopSignals();

// The first such signal that came; 0 if none has.
int StopSignal();
int StopSignalCount();

// Returns Cancelled once such a signal has come.
absl::Status CheckNotStopped();

}  // namespace uelu::host

#endif  // UELU_HOST_TERMINAL_SIGNALS_HPP_
