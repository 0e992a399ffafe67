// Turning what a script prints into a run's rows.
#ifndef UELU_PLUGINS_EXPERIMENTS_SCRIPT_METRIC_LINES_HPP_
#define UELU_PLUGINS_EXPERIMENTS_SCRIPT_METRIC_LINES_HPP_

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <uelu/host.hpp>
#include <vector>

#include "sdk/formula/text/json.hpp"

namespace uelu::script {

// The last two steps at which a curve has the deciding metric.
struct CurveEnd {
  double step = 0;
  double step_before = 0;
  std::string counter = "step";  // or the key that a script counts by instead, such as "epoch"
};

// A JSON object that starts a line, or follows a progress bar, has metrics. With a "step" it is a
// row of the curve, and without one it adds to the final row. Other output goes to the run's log.
class MetricLines {
 public:
  // `journal` keeps the curve between attempts, for a script that resumes. `watched` are the
  // metrics that results rest on, the deciding one first.
  MetricLines(std::filesystem::path journal, std::vector<std::string> watched, const Host& host);

  // Any part of the output. Throws if a line is malformed, or contradicts an earlier one.
  void Add(std::string_view output);

  // Records the final row, in which a metric that had no final line has its last value on the
  // curve. If that is so of the deciding one, it returns where the curve ends. Throws Diverged if
  // the curve's last training loss is not finite.
  std::optional<CurveEnd> Finish();

 private:
  // A value of a watched metric that was printed in another form, such as a Python dict's.
  struct Unread {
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
  void NoteUnread(std::string_view text);
  // Records the rows of earlier attempts that come before that step.
  void Replay(double step);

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
  std::map<std::string, Unread> unread_;  // since the metric was last read
  std::map<std::string, double> latest_;
  std::map<std::string, double> final_;
  std::string second_value_;  // the error that stands if the last step proves not to be the last
  CurveEnd end_;
  // Of lines with another counter than "step", which give final values, if they still count up.
  std::optional<CurveEnd> counted_end_;
  std::optional<double> last_count_;
};

}  // namespace uelu::script

#endif  // UELU_PLUGINS_EXPERIMENTS_SCRIPT_METRIC_LINES_HPP_
