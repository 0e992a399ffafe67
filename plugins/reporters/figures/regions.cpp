// The shares of preactivations that find the gate closed, in transition and open.
#include <absl/strings/str_format.h>

#include <algorithm>
#include <array>

#include "plugins/reporters/analysis/wording.hpp"
#include "plugins/reporters/figures/figures.hpp"
#include "plugins/reporters/figures/samples.hpp"

namespace uelu::reporters {
namespace {

constexpr std::array kRegionNames = {"Closed", "Transition", "Open"};

Axis ShareAxis() { return {.label = "Preactivations (%)", .range = {{0, 100}}}; }

void AddLegend(Figure& figure) {
  for (std::size_t region = 0; region < kRegionNames.size(); ++region) {
    figure.legend.push_back({kRegionNames[region], RegionStyle(region), Mark::kBarUp});
  }
}

void AddStackedRow(const ArmReport& arm, Panel& panel) {
  constexpr double kNarrowestLabelled = 6;
  const auto row = static_cast<double>(panel.y.names.size());
  panel.y.names.push_back(arm.label);
  double edge = 0;
  for (std::size_t region = 0; region < kRegionNames.size(); ++region) {
    const double share = 100 * arm.Final(kRegionColumns[region]).mean;
    if (!Drawable(share)) continue;
    panel.series.push_back(
        {Mark::kBarAcross, RegionStyle(region), {{edge, row, edge, edge + share}}});
    if (share >= kNarrowestLabelled) {
      panel.notes.push_back({edge + share / 2, row, absl::StrFormat("%.1f", share),
                             region == 0 ? "#FFFFFF" : "#000000"});
    }
    edge += share;
  }
}

Panel SitePanel(const ArmReport& arm, std::string_view role) {
  Panel panel{.title = arm.label, .x = {.label = "Site", .integers = true}, .y = ShareAxis()};
  std::map<double, double> edges;
  for (std::size_t region = 0; region < kRegionNames.size(); ++region) {
    Samples samples;
    ForEachRow(arm, NameInRole(role, UELU_TABLE_REGIONS), [&](const Table& table, std::size_t row) {
      samples.Add(table.At(row, "site"), table.At(row, kRegionColumns[region]));
    });
    Series series{Mark::kBarUp, RegionStyle(region)};
    for (const Point& share : samples.Means(100)) {
      double& edge = edges[share.x];
      series.points.push_back({share.x, edge, edge, edge + share.y});
      edge += share.y;
    }
    if (!series.points.empty()) panel.series.push_back(std::move(series));
  }
  if (!edges.empty()) panel.x.range = {edges.begin()->first - 0.6, edges.rbegin()->first + 0.6};
  return panel;
}

}  // namespace

void AddRegionOccupancy(const StudyReport& study, Figures& figures) {
  Figure& figure =
      AddFigure(figures, study, "uelu_region_occupancy", "Region occupancy",
                "The share of preactivations in each region, pooled over all sites and "
                "averaged over seeds.");
  figure.columns = 1;
  figure.panel_height = 0.3;
  for (const ExperimentReport& experiment : study) {
    Panel panel{.title = experiment.Title(), .x = ShareAxis()};
    for (const ArmReport& arm : experiment.arms) {
      if (arm.Final(kRegionColumns[0]).n > 0) AddStackedRow(arm, panel);
    }
    if (panel.series.empty()) continue;
    figure.panel_height =
        std::max(figure.panel_height, 0.2 * static_cast<double>(panel.y.names.size()));
    figure.panels.push_back(std::move(panel));
  }
  AddLegend(figure);
}

void AddRegionsBySite(const ExperimentReport& experiment, std::string_view role, Figures& figures) {
  Figure& figure = AddFigure(
      figures, experiment, role, "regions_by_site", "Region occupancy by site",
      "The share of preactivations in each region, at each site in order of depth: means over " +
          SeedCount(experiment) + ".");
  figure.columns = 3;
  figure.panel_height = 1.5;
  for (const ArmReport& arm : experiment.arms) {
    if (Panel panel = SitePanel(arm, role); !panel.series.empty())
      figure.panels.push_back(std::move(panel));
  }
  AddLegend(figure);
}

}  // namespace uelu::reporters
