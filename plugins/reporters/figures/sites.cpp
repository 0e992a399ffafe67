// Figures with a panel for each arm, and in it a line for each site.
#include <absl/strings/str_cat.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>

#include "plugins/reporters/analysis/wording.hpp"
#include "plugins/reporters/figures/figures.hpp"
#include "plugins/reporters/figures/samples.hpp"

namespace uelu::reporters {
namespace {

// Adds the panels that have lines, with one colour for a site in all of them.
void AddPanels(std::vector<std::pair<Panel, Lines>> panels, Figure& figure) {
  std::map<double, Style> styles;
  for (const auto& panel : panels) {
    for (const auto& line : panel.second) styles.try_emplace(line.first);
  }
  for (auto& [site, style] : styles) {
    style = SiteStyle(figure.legend.size(), styles.size());
    figure.legend.push_back({"Site " + ShortNumber(site), style});
  }
  for (auto& [panel, lines] : panels) {
    if (lines.empty()) continue;
    for (auto& [site, points] : lines)
      panel.series.push_back({Mark::kCurve, styles[site], std::move(points)});
    figure.panels.push_back(std::move(panel));
  }
}

// One parameter over training. Its band spans the seeds or, if it is per channel, the channels.
Lines ParameterLines(const ArmReport& arm, std::string_view role, std::size_t index,
                     const std::string& step_name) {
  const bool by_channel = FormulaOf(*arm.arm, role)->parameters[index].scope == UELU_SCOPE_CHANNEL;
  const auto add = [&](const Table& table, std::size_t row, Samples& site) {
    if (table.At(row, "parameter") != static_cast<double>(index)) return;
    const auto step = table.At(row, table.At(row, "step") ? "step" : step_name);
    const auto mean = table.At(row, "mean");
    if (!by_channel) return site.Add(step, mean);
    site.AddWithBand(step, mean, table.At(row, "minimum"), table.At(row, "maximum"));
  };
  return LinesBySite(arm, NameInRole(role, UELU_TABLE_PARAMETERS), add);
}

// Gives all the panels one x range, which leaves out the tails where no line is visible.
void ShareRange(Figure& figure) {
  constexpr double kVisible = 0.004;  // of a line's peak
  double low = std::numeric_limits<double>::infinity();
  double high = -low;
  for (const Panel& panel : figure.panels) {
    for (const Series& series : panel.series) {
      const double peak = std::ranges::max(series.points, {}, &Point::y).y;
      for (const Point& point : series.points) {
        if (!(point.y > kVisible * peak)) continue;
        low = std::min(low, point.x);
        high = std::max(high, point.x);
      }
    }
  }
  if (!(high - low > 1e-6 * std::abs(high))) return;
  const double room = 0.1 * (high - low);
  for (Panel& panel : figure.panels) panel.x.range = {low - room, high + room};
}

}  // namespace

// The two outermost bins are unbounded, so they have no density and are left out.
Lines Densities(const ArmReport& arm, std::string_view role) {
  const auto add = [](const Table& table, std::size_t row, Samples& site) {
    const std::optional<double> fraction = table.At(row, "fraction");
    const double lower = table.At(row, "lower").value_or(0);
    const double width = table.At(row, "upper").value_or(lower) - lower;
    if (fraction && Drawable(width) && width > 0)
      site.AddWithBand(lower + width / 2, *fraction / width);
  };
  return LinesBySite(arm, NameInRole(role, UELU_TABLE_HISTOGRAM), add);
}

void AddParametersBySite(const ExperimentReport& experiment, std::string_view role,
                         Figures& figures) {
  const Schema& schema = experiment.results->schema;
  std::map<std::string, std::vector<std::pair<Panel, Lines>>> by_name;
  for (const ArmReport& arm : experiment.arms) {
    const Formula* formula = FormulaOf(*arm.arm, role);
    if (formula == nullptr) continue;
    const std::vector<Parameter>& parameters = formula->parameters;
    for (std::size_t i = 0; i < parameters.size(); ++i) {
      const Panel panel{.title = arm.label,
                        .x = {.label = schema.step_label, .integers = true},
                        .y = {.label = Symbol(parameters[i].name)}};
      auto& panels = by_name[parameters[i].name];
      const Lines lines = ParameterLines(arm, role, i, schema.step_name);
      if (parameters[i].scope != UELU_SCOPE_CHANNEL) {
        panels.emplace_back(panel, lines);
        continue;
      }
      // The channels' bands are wide, and would hide each other.
      for (const auto& line : lines) {
        panels.emplace_back(panel, Lines{line});
        panels.back().first.title = absl::StrCat(arm.label, ", site ", ShortNumber(line.first));
      }
    }
  }
  for (auto& [name, panels] : by_name) {
    const std::string subject = absl::StrCat("Learned ", Symbol(name), " by site");
    Figure& figure =
        AddFigure(figures, experiment, role, absl::StrCat("learned_", name, "_by_site"), subject,
                  absl::StrCat(subject, ": means over ", SeedCount(experiment),
                               ". Bands are ± one sd or, where each channel has its own "
                               "value, span the lowest and highest channels."));
    AddPanels(std::move(panels), figure);
    figure.columns = figure.panels.size() > 4 ? 3 : 2;
    figure.panel_height = figure.panels.size() > 4 ? 1.2 : 1.9;
  }
}

void AddPreactivations(const ExperimentReport& experiment, std::string_view role,
                       Figures& figures) {
  Figure& figure = AddFigure(
      figures, experiment, role, "preactivations", "Preactivations",
      "Histograms of the preactivations at each site, before any input gain: means over " +
          SeedCount(experiment) + ".");
  figure.columns = 3;
  figure.panel_height = 1.2;
  std::vector<std::pair<Panel, Lines>> panels;
  for (const ArmReport& arm : experiment.arms) {
    panels.emplace_back(Panel{.title = arm.label, .x = {.label = "z"}, .y = {.label = "Density"}},
                        Densities(arm, role));
  }
  AddPanels(std::move(panels), figure);
  ShareRange(figure);
}

}  // namespace uelu::reporters
