// Parsing a script's output into a run's learning curve and final metrics.
#ifndef UELU_PLUGINS_EXPERIMENTS_SCRIPT_METRIC_LINES_HPP_
#define UELU_PLUGINS_EXPERIMENTS_SCRIPT_METRIC_LINES_HPP_

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <uelu/host.hpp>
#include <vector>

#include "plugins/experiments/script/step_timer.hpp"
#include "sdk/formula/text/json.hpp"

namespace uelu::script {

// The last two steps at which a curve has the deciding metric.
struct CurveEnd {
  double step = 0;
  double step_before = 0;
  std::string counter = "step";  // or the key that a script counts by instead, such as "epoch"
};

// Reads a script's output. A JSON object that starts a line or follows a progress bar is a row of
// the curve if it has a "step", and otherwise adds to the final row. Other output goes to the log.
class MetricLines {
 public:
  // `journal` is a file that keeps the curve between attempts, for a script that resumes. `watched`
  // names the deciding metric and then the validation metric, which are checked more strictly.
  MetricLines(std::filesystem::path journal, std::vector<std::string> watched, const Host& host);

  // Takes the next bytes of output. Throws if a line is malformed, or contradicts an earlier one.
  void Add(std::string_view output);

  // Records the final row, and the time per step unless the script printed its own times. A metric
  // with no final line takes its last value on the curve. If the deciding metric had no final line,
  // this returns where the curve ends, so that the caller can look for a crash. Throws Diverged if
  // the curve's last training loss is not finite.
  std::optional<CurveEnd> Finish();

 private:
  // A value of a watched metric that was printed in another form, such as a Python dict's.
  struct UnparsedValue {
    std::int64_t line;
    double value;
  };

  void AddLine(const std::string& line);
  bool HasMetrics(const Json& object, std::string_view before) const;
  void AddObject(const Json& object);
  void RequireOneValue(const Row& row);
  void NoteCount(const Row& row);
  void AddToCurve(const Json& object);
  void ForgetNulls(const Json& object);
  void NoteUnparsed(std::string_view text);
  // Records the rows of earlier attempts that come before that step.
  void ReplayJournal(double step);

  std::filesystem::path journal_path_;
  std::vector<std::string> watched_;
  const Host& host_;
  std::ofstream journal_;  // open once the earlier attempts have been replayed
  std::string unfinished_;
  bool redrawn_ = false;  // the unfinished line follows a carriage return, as a progress bar does
  std::int64_t lines_ = 0;
  Json previous_;
  // By metric, counter and count: ("loss", "step", 100). A final value has no counter.
  std::map<std::tuple<std::string, std::string, double>, double> printed_;
  std::map<std::string, UnparsedValue> unparsed_;  // printed since that metric last came as JSON
  std::map<std::string, double> latest_;
  std::map<std::string, double> final_;
  std::string second_value_;  // an error about the latest step, thrown if another step follows
  CurveEnd end_;
  // As `end_`, for lines that count by another key, such as "epoch". Empty unless the count rises.
  std::optional<CurveEnd> counted_end_;
  std::optional<double> last_count_;
  std::chrono::steady_clock::time_point began_ = std::chrono::steady_clock::now();
  double arrived_ = 0;  // when the latest output came, in seconds since `began_`
  StepTimer timer_;
};

}  // namespace uelu::script

#endif  // UELU_PLUGINS_EXPERIMENTS_SCRIPT_METRIC_LINES_HPP_
