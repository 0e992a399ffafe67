#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>

#include <algorithm>

#include "plugins/reporters/analysis/wording.hpp"
#include "plugins/reporters/tables/grid.hpp"

namespace uelu::reporters {
namespace {

std::string PValue(double p) { return p < 0.001 ? "<0.001" : absl::StrFormat("%.3f", p); }

std::string Verdict(const Comparison& comparison, const ArmReport& arm) {
  if (arm.left_out.total() == 0) return comparison.verdict;
  return absl::StrCat(comparison.verdict, " (", Describe(arm.left_out), ")");
}

std::vector<std::string> RowOf(const ExperimentReport& experiment, const Comparison& c) {
  const std::string nothing(kNothing);
  const auto shown = [&](double value) { return ShownWithSign(value, experiment.primary); };
  const ArmReport& arm = experiment.arms[c.arm];
  const std::size_t n = c.difference.n;
  const std::string too_many = c.test ? ">1000000" : nothing;
  return {arm.label,
          absl::StrCat(n),
          n > 0 ? shown(c.difference.mean) : nothing,
          c.test ? absl::StrCat("[", shown(c.test->low), ", ", shown(c.test->high), "]") : nothing,
          c.p_holm ? PValue(*c.p_holm) : nothing,
          c.wins && n > 0 ? absl::StrCat(*c.wins, "/", n) : nothing,
          c.seeds_needed ? absl::StrCat(*c.seeds_needed) : too_many,
          c.time_ratio ? Shown(*c.time_ratio, {.name = "", .decimals = 2}) + "×" : nothing,
          Verdict(c, arm)};
}

std::vector<std::string> Notes(const ExperimentReport& experiment) {
  const ArmReport& baseline = experiment.arms[experiment.baseline];
  const auto any_untested = [&](auto has_seeds) {
    return std::ranges::any_of(experiment.comparisons, [&](const Comparison& c) {
      return !c.test && has_seeds(c.difference.n);
    });
  };
  std::vector<std::string> notes;
  if (!experiment.caveat.empty()) notes.push_back("Note: " + experiment.caveat + ".");
  if (!experiment.absent_baseline.empty() && !experiment.comparisons.empty()) {
    notes.push_back(absl::StrCat("The baseline, ", experiment.absent_baseline,
                                 ", is not among the results, so ", baseline.label, " stands in."));
  }
  if (baseline.left_out.total() > 0) {
    notes.push_back("Seeds of the baseline: " + Describe(baseline.left_out) + ".");
  }
  if (any_untested([](std::size_t n) { return n < 2; })) {
    notes.emplace_back("A test needs at least two paired seeds.");
  }
  if (any_untested([](std::size_t n) { return n >= 2; })) {
    notes.emplace_back("There is no test where every seed gave the same difference.");
  }
  return notes;
}

}  // namespace

Grid ComparisonsGrid(const ExperimentReport& experiment) {
  Grid grid{
      .caption = absl::StrCat(experiment.Title(), ": ", Heading(experiment.primary), " against ",
                              experiment.arms[experiment.baseline].label, ", paired by seed."),
      .columns = {{"Activation", false},
                  {"n"},
                  {"Difference"},
                  {"95% interval"},
                  {"Holm p"},
                  {"Wins"},
                  {"Seeds needed"},
                  {"Time"},
                  {"Verdict", false}},
      .notes = Notes(experiment)};
  for (const Comparison& comparison : experiment.comparisons) {
    auto column = grid.columns.begin();
    for (std::string& text : RowOf(experiment, comparison)) {
      column++->cells.push_back({std::move(text)});
    }
    grid.columns.back().cells.back().bold = comparison.verdict == "better";
  }
  return grid;
}

}  // namespace uelu::reporters
