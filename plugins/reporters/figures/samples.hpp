// Averaging over seeds the values that runs recorded for each point of a figure.
#ifndef UELU_PLUGINS_REPORTERS_FIGURES_SAMPLES_HPP_
#define UELU_PLUGINS_REPORTERS_FIGURES_SAMPLES_HPP_

#include <map>
#include <optional>
#include <string_view>
#include <vector>

#include "plugins/reporters/figures/figures.hpp"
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
  // Does nothing if either cell is empty.
  void Add(std::optional<double> x, std::optional<double> y) {
    if (x && y && Drawable(*x)) by_x_[*x].y.push_back(*y);
  }

  // As Add, for a value that has a band of its own. An end that is missing is `y` itself.
  void AddWithBand(std::optional<double> x, std::optional<double> y, std::optional<double> low = {},
                   std::optional<double> high = {}) {
    if (!x || !y || !Drawable(*x)) return;
    Add(x, y);
    by_x_[*x].low.push_back(low.value_or(*y));
    by_x_[*x].high.push_back(high.value_or(*y));
  }

  // The mean at each x, in ascending order and times `scale`. Its band is the mean of the bands
  // that were added, or else one standard deviation on each side.
  std::vector<Point> Means(double scale = 1, statistics::Deviation deviation =
                                                 statistics::Deviation::kPopulation) const {
    std::vector<Point> points;
    for (const auto& [x, at] : by_x_) {
      const statistics::Summary s = statistics::Summarize(at.y, deviation);
      const double low = at.low.empty() ? s.mean - s.sd : statistics::Summarize(at.low).mean;
      const double high = at.high.empty() ? s.mean + s.sd : statistics::Summarize(at.high).mean;
      points.push_back({x, scale * s.mean, scale * low, scale * high});
    }
    return points;
  }

 private:
  struct Values {
    std::vector<double> y, low, high;
  };
  std::map<double, Values> by_x_;
};

// A line for each site of that table. add(table, row, samples) adds a row to its site's samples.
template <typename Add>
Lines LinesBySite(const ArmReport& arm, std::string_view name, const Add& add) {
  std::map<double, Samples> sites;
  ForEachRow(arm, name, [&](const Table& table, std::size_t row) {
    const std::optional<double> site = table.At(row, "site");
    if (site && Drawable(*site)) add(table, row, sites[*site]);
  });
  Lines lines;
  for (const auto& [site, samples] : sites) lines[site] = samples.Means(1, arm.deviation);
  std::erase_if(lines, [](const auto& line) { return line.second.empty(); });
  return lines;
}

}  // namespace uelu::reporters

#endif  // UELU_PLUGINS_REPORTERS_FIGURES_SAMPLES_HPP_
