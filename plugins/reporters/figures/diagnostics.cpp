// Why an activation may win: its sparsity, scale and gradients, over training and by depth.
#include <array>

#include "plugins/reporters/analysis/wording.hpp"
#include "plugins/reporters/figures/figures.hpp"
#include "plugins/reporters/figures/samples.hpp"

namespace uelu::reporters {
namespace {

struct Diagnostic {
  std::string_view table;
  std::string_view column;
  const char* title;
  double scale = 1;
  bool log = false;
};

constexpr std::array kDiagnostics = {
    Diagnostic{UELU_TABLE_DIAGNOSTICS, "negligible_fraction", "Negligible outputs (%)", 100},
    Diagnostic{UELU_TABLE_DIAGNOSTICS, "dead_fraction", "Dead units (%)", 100},
    Diagnostic{UELU_TABLE_DIAGNOSTICS, "saturated_fraction", "Saturated units (%)", 100},
    Diagnostic{UELU_TABLE_DIAGNOSTICS, "output_mean", "Output's mean"},
    Diagnostic{UELU_TABLE_DIAGNOSTICS, "output_rms", "Output's RMS", 1, true},
    Diagnostic{UELU_TABLE_DIAGNOSTICS, "output_max", "Largest output", 1, true},
    Diagnostic{UELU_TABLE_DIAGNOSTICS, "gradient_rms", "Gradient's RMS", 1, true},
    Diagnostic{UELU_TABLE_GRADIENTS, "gradient_norm", "Model's gradient norm", 1, true},
    Diagnostic{UELU_TABLE_GRADIENTS, "clipped_fraction", "Clipped steps (%)", 100}};

// The diagnostic against the step or, with `by_site`, against the site at each run's last step.
std::vector<Point> DiagnosticLine(const ArmReport& arm, std::string_view role,
                                  const Diagnostic& diagnostic, bool by_site) {
  Samples samples;
  ForEachRow(arm, NameInRole(role, diagnostic.table), [&](const Table& table, std::size_t row) {
    if (by_site && table.At(row, "step") != table.At(table.rows() - 1, "step")) return;
    samples.AddWithBand(table.At(row, by_site ? "site" : "step"), table.At(row, diagnostic.column));
  });
  return samples.Means(diagnostic.scale);
}

void AddDiagnosticPanels(const ExperimentReport& experiment, std::string_view role, bool by_site,
                         Figure& figure) {
  for (const Diagnostic& diagnostic : kDiagnostics) {
    Panel panel{
        .title = diagnostic.title,
        .x = {.label = by_site ? "Site" : experiment.results->schema.step_label, .integers = true},
        .y = {.log = diagnostic.log}};
    bool all_zero = true;
    for (const ArmReport& arm : experiment.arms) {
      std::vector<Point> points = DiagnosticLine(arm, role, diagnostic, by_site);
      if (points.empty()) continue;
      for (const Point& point : points) all_zero = all_zero && point.y == 0;
      if (figure.panels.empty()) figure.legend.push_back({arm.label, ArmStyle(arm.colour)});
      panel.series.push_back({Mark::kCurve, ArmStyle(arm.colour), std::move(points)});
    }
    if (all_zero) panel.y.range = {-0.05, 1};
    if (!panel.series.empty()) figure.panels.push_back(std::move(panel));
  }
  figure.columns = 3;
  figure.panel_height = 1.3;
}

}  // namespace

void AddDiagnostics(const ExperimentReport& experiment, std::string_view role, Figures& figures) {
  const std::string seeds = SeedCount(experiment) + ".";
  AddDiagnosticPanels(experiment, role, /*by_site=*/false,
                      AddFigure(figures, experiment, role, "diagnostics", "Diagnostics",
                                "Diagnostics over training: means over sites and " + seeds));
  AddDiagnosticPanels(
      experiment, role, /*by_site=*/true,
      AddFigure(figures, experiment, role, "diagnostics_by_site", "Diagnostics by site",
                "Diagnostics at the end of training: means over " + seeds));
}

}  // namespace uelu::reporters
