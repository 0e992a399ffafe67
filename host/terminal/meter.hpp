// Turning a plugin's progress into words: how far it is, how fast, and how long is left.
#ifndef UELU_HOST_TERMINAL_METER_HPP_
#define UELU_HOST_TERMINAL_METER_HPP_

#include <cstdint>
#include <limits>
#include <map>
#include <optional>
#include <string>

namespace uelu::host {

// Seconds on a clock that never jumps.
double Now();

// The arguments of the ABI's `progress`.
struct Progress {
  std::string task;
  std::string unit;
  std::int64_t done = 0;
  std::int64_t total = 0;
  double loss = std::numeric_limits<double>::quiet_NaN();
};

class Meter {
 public:
  void Update(const Progress& progress, double now);

  // Such as "training step 120/500, loss 2.3141, 14.2 steps/s, 27 s left". Empty at first.
  std::string Describe() const;
  // The time left in the task that reports a loss, since training takes most of a run's time. If no
  // task does, the time left in the current one.
  std::optional<double> SecondsLeft() const;

  // How far each task has got.
  std::map<std::string, std::int64_t> Reached() const;

  // Whether a log should get another line of progress: soon at first, and then ever more rarely.
  bool LineIsDue(double now);

 private:
  struct Mark {
    std::int64_t done = 0;
    double time = 0;
  };

  // How fast one of the plugin's tasks goes. The speed is measured from the mark `from`, which
  // moves forward now and then, so that a slow start or a pause stops weighing on the estimate.
  struct Rate {
    Progress latest;
    double latest_time = 0;
    std::int64_t first_done = 0;  // not 0 after a resume
    Mark from;
    Mark next_from;

    std::optional<double> Speed() const;
    std::optional<double> SecondsLeft() const;
  };

  std::map<std::string, Rate> rates_;
  std::optional<std::string> current_;
  std::optional<std::string> training_;
  std::optional<double> last_line_;
  double line_gap_ = 1;
};

}  // namespace uelu::host

#endif  // UELU_HOST_TERMINAL_METER_HPP_
