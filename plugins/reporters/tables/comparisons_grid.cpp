#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>

#include <algorithm>

#include "plugins/reporters/analysis/wording.hpp"
#include "plugins/reporters/tables/grid.hpp"

namespace uelu::reporters {
namespace {

std::string PValue(double p) { return p < 0.001 ? "<0.001" : absl::StrFormat("%.3f", p); }

std::string StepTimeText(const Comparison& c) {
  if (!c.step_time) return "";
  const auto shown = [](double ratio) { return MetricText(ratio, {.name = "", .decimals = 2}); };
  const auto& [ratio, interval] = *c.step_time;
  if (!interval) return shown(ratio) + "×";
  return absl::StrCat(shown(ratio), "× [", shown(interval->low), ", ", shown(interval->high), "]");
}

std::string SeedsNeededText(const Comparison& c) {
  if (c.seeds_needed) return absl::StrCat(*c.seeds_needed);
  return c.test && c.p_holm && c.IsTested() ? ">1000000" : "";
}

std::vector<std::string> ComparisonNotes(const ExperimentReport& experiment) {
  const ArmReport& baseline = experiment.arms[experiment.baseline];
  const Design& design = experiment.results->design;
  const auto any = [&](auto is_so) { return std::ranges::any_of(experiment.comparisons, is_so); };

  std::vector<std::string> notes = NotesOf(experiment);
  if (!experiment.absent_baseline.empty() && !experiment.comparisons.empty()) {
    notes.push_back(absl::StrCat("The baseline, ", experiment.absent_baseline,
                                 ", is not among the results, so ", baseline.label, " stands in."));
  }
  if (baseline.left_out.total() > 0)
    notes.push_back("Seeds of the baseline: " + Describe(baseline.left_out) + ".");
  if (design.margin > 0)
    notes.push_back(absl::StrCat("The margin of equivalence is ±",
                                 ShortNumber(design.margin * ScaleOf(experiment.primary)), "."));
  if (any([](const Comparison& c) {
        return c.IsTested() && c.level && !c.interval && c.pairs > 1;
      })) {
    notes.emplace_back(
        "Where there is no interval a sign test decides. A diverged or unstable run loses its "
        "pair, and the side with more such losses cannot win.");
  }
  return notes;
}

}  // namespace

Grid ComparisonsGrid(const ExperimentReport& experiment) {
  const Design& design = experiment.results->design;
  const bool by_holm = !design.IsSequential() && design.margin == 0 &&
                       !std::ranges::all_of(experiment.comparisons, &Comparison::seeds_changed);
  Grid grid{.caption = absl::StrCat(
                experiment.Title(), ": ", Heading(experiment.primary), " against ",
                experiment.arms[experiment.baseline].label, ", paired by seed",
                design.IsSequential() ? absl::StrCat(", in a sequential test of up to ",
                                                     design.seeds.size(), " seeds.")
                                      : "."),
            .notes = ComparisonNotes(experiment)};
  const auto add = [&](const char* heading, const auto& text_of) -> Column& {
    return grid.columns.emplace_back(ColumnOf(experiment.comparisons, heading, text_of));
  };
  const auto shown = [&](double value) { return SignedText(value, experiment.primary); };

  add("Activation", [&](const Comparison& c) { return experiment.arms[c.arm].label; }).numeric =
      false;
  add("n", [](const Comparison& c) { return absl::StrCat(c.pairs); });
  add("Difference",
      [&](const Comparison& c) { return c.difference.n > 0 ? shown(c.difference.mean) : ""; });
  add("Interval", [&](const Comparison& c) {
    return c.interval ? IntervalText(*c.interval, experiment.primary) : "";
  });
  if (by_holm) add("Holm p", [](const Comparison& c) { return c.p_holm ? PValue(*c.p_holm) : ""; });
  add("Wins", [](const Comparison& c) {
    return c.wins && c.pairs > 0 ? absl::StrCat(*c.wins, "/", c.pairs) : "";
  });
  if (by_holm && !design.IsTuned()) add("Seeds needed", SeedsNeededText);
  if (design.IsSequential()) {
    add("Look",
        [&](const Comparison& c) { return absl::StrCat(c.standing->looks, " of ", c.most_looks); });
  }
  add("Time", StepTimeText);
  Column& verdicts =
      add("Verdict", [&](const Comparison& c) { return VerdictText(experiment, c); });
  verdicts.numeric = false;
  for (std::size_t row = 0; row < grid.rows(); ++row) {
    verdicts.cells[row].bold = experiment.Wins(experiment.arms[experiment.comparisons[row].arm]);
  }
  return grid;
}

}  // namespace uelu::reporters
