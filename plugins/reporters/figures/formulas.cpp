// Each activation and its derivative, drawn from its recorded formula.
#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "plugins/reporters/analysis/changes.hpp"
#include "plugins/reporters/analysis/wording.hpp"
#include "plugins/reporters/figures/figures.hpp"
#include "plugins/reporters/output/text.hpp"
#include "sdk/formula/graph/check.hpp"
#include "sdk/formula/graph/operations.hpp"
#include "sdk/formula/graph/roles.hpp"
#include "sdk/formula/inspect/sampler.hpp"

namespace uelu::reporters {
namespace {

constexpr int kPoints = 400;

void PlotFormula(const Formula& formula, const Style& style, Panel& values, Panel& slopes) {
  const formula::Sampler sampler(formula);

  Series& value = values.series.emplace_back(Series{Mark::kCurve, style});
  Series& slope = slopes.series.emplace_back(Series{Mark::kCurve, style});
  for (int i = 0; i <= kPoints; ++i) {
    const double z = values.x.range->second * (2.0 * i / kPoints - 1);
    const formula::Sample sample = sampler.InDouble(z);
    value.points.push_back({z, sample.value});
    slope.points.push_back({z, sample.by_input});
  }
}

// Dashes the last curve if it covers earlier ones, as TUELU covers UELU. Returns its style.
Style DashIfOverlapping(Panel& values, Panel& slopes) {
  Series& last = values.series.back();
  const auto coincides = [&](const Series& other) {
    return std::ranges::equal(other.points, last.points, [](const Point& a, const Point& b) {
      return std::abs(a.y - b.y) < 0.01;
    });
  };
  const auto beneath = std::count_if(values.series.begin(), values.series.end() - 1, coincides);
  if (beneath > 0) last.style.dash = 2 + static_cast<int>(beneath - 1) % 4;
  return slopes.series.back().style = last.style;
}

// A steep activation, such as a squared one, must not flatten the others. So the y axis ends
// somewhat above the median of the curves' maxima.
void LimitRange(Panel& panel) {
  std::vector<double> tops;
  double bottom = 0;
  for (const Series& series : panel.series) {
    double top = 0;
    for (const Point& point : series.points) {
      top = std::max(top, point.y);
      bottom = std::min(bottom, point.y);
    }
    tops.push_back(top);
  }
  std::ranges::sort(tops);
  const double limit = 1.6 * tops[(tops.size() - 1) / 2];
  if (limit > 0.1 && tops.back() > limit && bottom > -100 && limit < 100) {
    panel.y.range = {bottom - 0.05 * limit, limit};
  }
}

// The range is wide enough to show where the role's published formulas bend.
std::pair<Panel, Panel> EmptyPanels(std::string_view role = UELU_ROLE_MLP) {
  const double largest = role == UELU_ROLE_LOGITS ? 45 : role == UELU_ROLE_NORM ? 6 : 3;
  const Axis z{.label = "z", .range = {{-largest, largest}}};
  return {{.x = z, .y = {.label = "f(z)"}}, {.x = z, .y = {.label = "f′(z)"}}};
}

void SetPanels(Panel values, Panel slopes, Figure& figure) {
  if (values.series.empty()) return;
  LimitRange(values);
  LimitRange(slopes);
  figure.panel_height = 2.6;
  figure.panels = {std::move(values), std::move(slopes)};
}

// An arm that changes something else has the baseline's MLP, which need not be drawn again.
bool HasOwnFormula(const ExperimentReport& experiment, const ArmReport& arm,
                   std::string_view role) {
  if (role != UELU_ROLE_MLP) return FormulaOf(*arm.arm, role) != nullptr;
  const Arm& baseline = *experiment.arms[experiment.baseline].arm;
  return DifferOnlyInTheMlp(*experiment.results, *arm.arm, baseline) ||
         !formula::AreSame(arm.arm->formula, baseline.formula);
}

// The best rival and the first finalists or, until there are any, the race's leaders.
std::vector<const SearchCandidate*> CandidatesToDraw(const SearchReport& search) {
  constexpr std::size_t kMostFinalists = 7;
  constexpr std::size_t kMostLeaders = 3;
  const SearchCandidate* rival = search.baseline;
  std::vector<const SearchCandidate*> drawn;
  for (const Finalist& finalist : search.finalists) {
    if (drawn.size() < kMostFinalists) drawn.push_back(finalist.placing.candidate);
  }
  for (const Placing& placing : search.board) {
    if (!placing.score) break;
    if (placing.candidate->Is(UELU_CANDIDATE_RIVAL)) {
      if (rival == nullptr) rival = placing.candidate;
    } else if (search.finalists.empty() && drawn.size() < kMostLeaders) {
      drawn.push_back(placing.candidate);
    }
  }
  if (rival != nullptr && !drawn.empty()) drawn.insert(drawn.begin(), rival);
  return drawn;
}

// The formula at the input gain that it raced with, and with GELU's RMS.
Formula AtACommonScale(const SearchCandidate& candidate) {
  const Settings settings{{Value::Number(formula::kInputGain, candidate.gain),
                           Value::Bool(formula::kMatchOutput, true)}};
  return formula::WithGains(
      candidate.formula,
      formula::GainsOf(candidate.formula, settings).value_or(formula::Gains{candidate.gain}));
}

}  // namespace

void AddFinalistShapes(const SearchReport& search, const StudyReport& study, Figures& figures) {
  const bool is_mlp = search.results->role == UELU_ROLE_MLP;
  const std::string who = search.finalists.empty() ? "leaders" : "finalists";
  Figure& figure =
      AddFigure(figures, search, "shapes", absl::StrCat("The ", who, " and the best rival"),
                absl::StrCat("The ", who,
                             " and the best rival, with their derivatives. Each has the input "
                             "gain that it raced with and the parameters that it starts from",
                             is_mlp ? ", and its output is scaled to GELU’s RMS." : "."));
  std::map<std::string, std::size_t> colours;
  std::size_t unused = 0;
  for (const ExperimentReport& experiment : study) {
    for (const auto* arms : {&experiment.arms, &experiment.waiting}) {
      for (const ArmReport& arm : *arms) {
        colours[arm.arm->name] = arm.colour;
        unused = std::max(unused, arm.colour + 1);
      }
    }
  }
  auto [values, slopes] = EmptyPanels(search.results->role);
  for (const SearchCandidate* candidate : CandidatesToDraw(search)) {
    if (!formula::Check(candidate->formula).ok()) continue;
    const auto colour = colours.find(candidate->name);
    PlotFormula(is_mlp ? AtACommonScale(*candidate) : candidate->formula,
                ArmStyle(colour == colours.end() ? unused++ : colour->second), values, slopes);
    const std::string name = LabelOf(*candidate) + PlotAssumption(candidate->formula);
    figure.legend.push_back({candidate->Is(UELU_CANDIDATE_RIVAL)
                                 ? name + " (best rival)"
                                 : name + ": " + OneLine(candidate->text),
                             DashIfOverlapping(values, slopes)});
  }
  SetPanels(std::move(values), std::move(slopes), figure);
}

void AddActivations(const StudyReport& study, std::string_view role, Figures& figures) {
  const std::string kind = role == UELU_ROLE_MLP ? "activation" : absl::StrCat(role, " formula");
  Figure& figure = AddFigure(
      figures, study, NameInRole(role, "activations"), "The " + kind + "s and their derivatives",
      "Each " + kind +
          " f and its derivative as written, with the parameters that it starts from.");
  auto [values, slopes] = EmptyPanels(role);
  // An arm whose parameters differ between experiments is drawn once for each, with other dashes.
  std::map<std::string, std::set<std::string>> drawn;
  for (const ExperimentReport& experiment : study) {
    for (const ArmReport& arm : experiment.arms) {
      if (!HasOwnFormula(experiment, arm, role)) continue;
      const Formula& formula = *FormulaOf(*arm.arm, role);
      const std::string parameters = ParameterValues(formula);
      std::set<std::string>& variants = drawn[arm.arm->name];
      if (variants.contains(parameters) || !formula::Check(formula).ok()) continue;
      Style style = ArmStyle(arm.colour);
      style.dash += static_cast<int>(variants.size());
      variants.insert(parameters);
      PlotFormula(formula, style, values, slopes);
      const bool named = formula.parameters.size() <= 2 && !formula::Reduces(formula) &&
                         !parameters.empty() && arm.arm->sweep.empty();
      figure.legend.push_back(
          {absl::StrCat(arm.label, PlotAssumption(formula), named ? ", " + parameters : ""),
           DashIfOverlapping(values, slopes)});
    }
  }
  SetPanels(std::move(values), std::move(slopes), figure);
}

void AddTrainedActivations(const ExperimentReport& experiment, Figures& figures) {
  std::vector<std::pair<const ArmReport*, formula::Gains>> arms;
  bool any_gain = false;
  for (const ArmReport& arm : experiment.arms) {
    const std::optional<formula::Gains> gains = TrainedGains(experiment, arm);
    if (!gains || arm.done.empty()) continue;
    arms.emplace_back(&arm, *gains);
    any_gain = any_gain || gains->input != 1 || gains->output != 1;
  }
  if (!any_gain) return;
  Figure& figure = AddFigure(figures, experiment, "gains", "The activations with their gains",
                             "Each activation and its derivative at the start of training, with "
                             "the input and output gains that it was trained with.");
  auto [values, slopes] = EmptyPanels();
  for (const auto& [arm, gains] : arms) {
    const Formula& written = arm->arm->formula;
    PlotFormula(formula::WithGains(written, gains), ArmStyle(arm->colour), values, slopes);
    figure.legend.push_back({absl::StrFormat("%s%s: in %.4g, out %.4g", arm->label,
                                             PlotAssumption(written), gains.input, gains.output),
                             DashIfOverlapping(values, slopes)});
  }
  SetPanels(std::move(values), std::move(slopes), figure);
}

std::optional<formula::Gains> TrainedGains(const ExperimentReport& experiment,
                                           const ArmReport& arm) {
  if (!formula::Check(arm.arm->formula).ok()) return std::nullopt;
  const absl::StatusOr<formula::Gains> gains =
      formula::GainsOf(arm.arm->formula, SettingsOf(*experiment.results, *arm.arm));
  return gains.ok() ? std::optional(*gains) : std::nullopt;
}

std::string PlotAssumption(const Formula& formula) {
  return absl::StrCat(formula::IsGated(formula) ? " at u = 1" : "",
                      formula::Reduces(formula) ? " among normal channels" : "");
}

}  // namespace uelu::reporters
