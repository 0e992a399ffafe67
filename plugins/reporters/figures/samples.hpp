// Gathering the values that each seed gave for a point of a figure.
#ifndef UELU_PLUGINS_REPORTERS_FIGURES_SAMPLES_HPP_
#define UELU_PLUGINS_REPORTERS_FIGURES_SAMPLES_HPP_

#include <map>
#include <optional>
#include <string_view>
#include <vector>

#include "plugins/reporters/analysis/study.hpp"
#include "plugins/reporters/figures/figure.hpp"
#include "plugins/reporters/figures/scale.hpp"

namespace uelu::reporters {

// Calls visit(table, row) for each row of that table in the arm's finished runs.
template <typename Visit>
void ForEachRow(const ArmReport& arm, std::string_view name, const Visit& visit) {
  for (const RunResult* run : arm.done) {
    const Table* table = run->Find(name);
    for (std::size_t row = 0; table != nullptr && row < table->rows(); ++row) visit(*table, row);
  }
}

class Samples {
 public:
  // Ignores a cell that does not apply.
  void Add(std::optional<double> x, std::optional<double> y) {
    if (x && y && Drawable(*x)) values_[*x].push_back(*y);
  }

  // By ascending x: the mean, and one standard deviation on each side, all times `scale`.
  std::vector<Point> Band(double scale = 1, statistics::Deviation deviation =
                                                statistics::Deviation::kPopulation) const {
    std::vector<Point> points;
    for (const auto& [x, values] : values_) {
      const statistics::Summary s = statistics::Summarize(values, deviation);
      points.push_back({x, scale * s.mean, scale * (s.mean - s.sd), scale * (s.mean + s.sd)});
    }
    return points;
  }

 private:
  std::map<double, std::vector<double>> values_;
};

}  // namespace uelu::reporters

#endif  // UELU_PLUGINS_REPORTERS_FIGURES_SAMPLES_HPP_
