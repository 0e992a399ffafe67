// Estimating a script's time per step from when its lines arrive.
#ifndef UELU_PLUGINS_EXPERIMENTS_SCRIPT_STEP_TIMER_HPP_
#define UELU_PLUGINS_EXPERIMENTS_SCRIPT_STEP_TIMER_HPP_

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace uelu::script {

// A timer covers one attempt, so the pause before a resumed attempt never counts.
class StepTimer {
 public:
  struct Arrival {
    double count;
    double seconds;  // since the script was started
  };

  // Takes a line whose `counter`, such as "step" or "epoch", says how far training is.
  void Note(const std::string& counter, Arrival arrival);

  // The lower quartile of the seconds per count between lines, for the counter that rose most
  // often. The time before the first line is start-up, and is left out. Empty if there are too few
  // lines, or if they did not arrive as the steps were taken.
  std::optional<double> SecondsPerStep() const;

 private:
  std::map<std::string, std::vector<Arrival>> arrivals_;  // by counter: the lines that raised it
};

}  // namespace uelu::script

#endif  // UELU_PLUGINS_EXPERIMENTS_SCRIPT_STEP_TIMER_HPP_
