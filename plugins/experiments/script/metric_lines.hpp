// Turning what a script prints into a run's rows.
#ifndef UELU_PLUGINS_EXPERIMENTS_SCRIPT_METRIC_LINES_HPP_
#define UELU_PLUGINS_EXPERIMENTS_SCRIPT_METRIC_LINES_HPP_

#include <filesystem>
#include <map>
#include <string>
#include <uelu/host.hpp>

namespace uelu::script {

// A line that starts with "{" is a JSON object of metrics. With a "step" it is a row of the curve,
// and without one it adds to the final row. Other lines go to the run's log.
class MetricLines {
 public:
  // `journal` keeps the curve between attempts, for a script that resumes.
  MetricLines(std::filesystem::path journal, const Host& host);

  // Any part of the output. Throws if a line is malformed.
  void Add(std::string_view output);

  // Records the final row. A metric that it lacks has its last value on the curve.
  void Finish();

 private:
  void AddLine(const std::string& line);
  void AddToCurve(const std::string& line, const Row& row);
  // Records the rows of earlier attempts that come before that step.
  void Replay(double step);

  std::filesystem::path journal_;
  const Host& host_;
  std::string unfinished_;
  std::int64_t lines_ = 0;
  bool replayed_ = false;
  std::map<std::string, double> latest_;
  std::map<std::string, double> final_;
};

}  // namespace uelu::script

#endif  // UELU_PLUGINS_EXPERIMENTS_SCRIPT_METRIC_LINES_HPP_
