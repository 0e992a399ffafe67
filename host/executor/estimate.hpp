// How long a study has left.
#ifndef UELU_HOST_EXECUTOR_ESTIMATE_HPP_
#define UELU_HOST_EXECUTOR_ESTIMATE_HPP_

#include <cstdint>
#include <map>
#include <optional>
#include <string>

namespace uelu::host {

// A run that has not begun is taken to last as long as its experiment's finished ones did, or
// else as long as those of all experiments.
class Estimate {
 public:
  void AddFinished(const std::string& experiment, double seconds);
  void AddWaiting(const std::string& experiment);
  void AddRunning(const std::string& experiment, std::optional<double> seconds_left);

  // The time left with that many runs at a time. Empty if runs are waiting and none has finished.
  std::optional<double> SecondsLeft(std::int64_t jobs) const;

 private:
  struct Tally {
    double finished = 0;
    double finished_seconds = 0;
    double waiting = 0;
  };

  std::map<std::string, Tally> experiments_;
  Tally all_;
  double running_seconds_ = 0;
  double longest_running_ = 0;
};

}  // namespace uelu::host

#endif  // UELU_HOST_EXECUTOR_ESTIMATE_HPP_
