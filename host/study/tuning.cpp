#include "host/study/tuning.hpp"

#include <absl/strings/str_cat.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "host/study/candidates.hpp"
#include "host/study/setting_text.hpp"
#include "sdk/formula/scale/gains.hpp"
#include "sdk/statistics/student.hpp"
#include "sdk/statistics/tuner.hpp"
#include "sdk/statistics/tuning.hpp"

namespace uelu::host {
namespace {

using statistics::Point;
using statistics::TuningFault;

// The grid's axes for one arm. If the input gain makes no difference to the arm's formula, its axis
// shrinks to the listed value nearest to 1.
std::vector<GridAxis> AxesFor(const ExperimentSpec& spec, const Formula& formula,
                              const Settings& own) {
  std::vector<GridAxis> axes = spec.grid.axes;
  const auto gain = std::ranges::find(axes, formula::kInputGain, &GridAxis::setting);
  if (!spec.has_gains || gain == axes.end()) return axes;
  const bool is_always_matched =
      (own.Find(formula::kMatchOutput) != nullptr ? own : spec.settings)
          .Bool(formula::kMatchOutput) &&
      std::ranges::count(axes, formula::kMatchOutput, &GridAxis::setting) == 0;
  if (formula::InputGainMatters(formula, is_always_matched)) return axes;
  *gain = {{std::ranges::min(gain->listed, {},
                             [](const Value& value) { return std::abs(std::log(value.number)); })}};
  return axes;
}

// Translates between the tuned settings' values and the tuner's points. Each numeric axis is one of
// the tuner's dimensions, and a point's `kind` numbers the combinations of the other axes.
class TunedSpace {
 public:
  TunedSpace(const ExperimentSpec& spec, std::vector<GridAxis> axes)
      : axes_(std::move(axes)),
        has_gains_(spec.has_gains),
        problem_{.seeds = spec.design.tune_seeds.size(),
                 .is_listed_only = spec.grid.listed_only,
                 .most_runs = spec.grid.most_runs} {
    for (const GridAxis& axis : axes_) {
      const std::vector<double> numbers = axis.Numbers();
      is_dimension_.push_back(!numbers.empty());
      if (numbers.empty()) {
        problem_.lattice.kinds *= axis.listed.size();
        continue;
      }
      const double lowest =
          *statistics::NumberOf(std::ranges::min(axis.listed, {}, statistics::NumberOf));
      const auto first =
          static_cast<std::size_t>(std::ranges::find(numbers, lowest) - numbers.begin());
      problem_.lattice.dimensions.push_back({numbers, first, first + axis.listed.size() - 1,
                                             axis.listed.front().type == UELU_TYPE_NUMBER});
    }
  }

  const statistics::TuningProblem& problem() const { return problem_; }

  std::vector<Value> ValuesAt(Point point) const {
    std::vector<Value> values;
    auto number = point.values.begin();
    for (std::size_t i = 0; i < axes_.size(); ++i) {
      const std::vector<Value>& listed = axes_[i].listed;
      values.push_back(is_dimension_[i] ? axes_[i].ValueOf(*number++)
                                        : listed[point.kind % listed.size()]);
      if (!is_dimension_[i]) point.kind /= listed.size();
    }
    return values;
  }

  // Empty if the settings lack a tuned one, or have a categorical value that is not listed.
  std::optional<Point> PointOf(const Settings& settings) const {
    Point point;
    std::size_t stride = 1;
    for (std::size_t i = 0; i < axes_.size(); ++i) {
      const std::vector<Value>& listed = axes_[i].listed;
      const Value* value = settings.Find(axes_[i].setting());
      if (value == nullptr) return std::nullopt;
      if (is_dimension_[i]) {
        point.values.push_back(statistics::NumberOf(*value).value_or(NAN));
        continue;
      }
      const auto index =
          static_cast<std::size_t>(std::ranges::find(listed, *value) - listed.begin());
      if (index == listed.size()) return std::nullopt;
      point.kind += index * std::exchange(stride, stride * listed.size());
    }
    return point;
  }

  // Describes the fault, in words that can follow "its". Empty if there is none.
  std::string Describe(TuningFault fault, const Point& choice) const {
    switch (fault) {
      case TuningFault::kNone:
        return "";
      case TuningFault::kNoScore:
        return "tuning gave no candidate a score";
      case TuningFault::kAllAlike:
        // The host itself applies a gain, so if that makes no difference, any choice is the best.
        if (axes_.size() == 1 && axes_.front().setting() == formula::kInputGain && has_gains_)
          return "";
        return "tuning gave every candidate the same score, so the tuned setting seems unused";
      case TuningFault::kNoBottom:
        return "scores showed no minimum among the values that tuning may try, so move the grid";
      case TuningFault::kAtLimit:
        break;
    }
    std::size_t axis = 0;
    for (std::size_t left = *problem_.lattice.DimensionAtLimit(choice) + 1; left > 0; ++axis)
      left -= is_dimension_[axis] ? 1 : 0;
    const Value value = ValuesAt(choice)[--axis];
    return absl::StrCat("best ", FormatValues({value}),
                        std::ranges::count(axes_[axis].listed, value) > 0
                            ? " is at the edge of the grid, so widen the grid or fix the value"
                            : " is at the limit of tuning, and a better value may lie beyond it, "
                              "so move the grid that way or fix the value");
  }

 private:
  std::vector<GridAxis> axes_;
  bool has_gains_;
  std::vector<bool> is_dimension_;
  statistics::TuningProblem problem_;
};

// The design's seeds for tuning, and then those that tuning may add, which are far from any usual
// seed of a comparison.
std::vector<std::int64_t> TuningSeeds(const Design& design) {
  constexpr std::int64_t kFirstFurtherSeed = 1'000'001;
  std::vector<std::int64_t> seeds = design.tune_seeds;
  const std::size_t count = seeds.size() + statistics::kMostFurtherTuningSeeds;
  for (std::int64_t seed = kFirstFurtherSeed; seeds.size() < count; ++seed) {
    if (std::ranges::count(seeds, seed) + std::ranges::count(design.seeds, seed) == 0)
      seeds.push_back(seed);
  }
  return seeds;
}

// The residuals of the arm's runs in the comparison, from which the tuner can estimate the noise. A
// sequential test gives only the runs of its first look, so that later runs cannot change what an
// earlier look saw.
statistics::Residuals ResidualsOf(const Arm& arm, const ExperimentResults& results) {
  const Design& design = results.design;
  std::vector<double> losses;
  for (const RunResult& run : arm.runs) {
    const auto place = std::ranges::find(design.seeds, run.seed) - design.seeds.begin();
    if (design.IsSequential() && place >= std::max<std::int64_t>(design.first_look, 2)) continue;
    const auto observation = statistics::ObservationOf(run, results.schema);
    if (observation && observation->health == statistics::Health::kStable)
      losses.push_back(observation->loss);
  }
  if (losses.empty()) return {};
  const auto n = static_cast<double>(losses.size());
  return {n * std::pow(statistics::Summarize(losses).sd, 2), losses.size() - 1};
}

}  // namespace

ArmTuning TuneArm(const ExperimentSpec& spec, const ExperimentResults& results, const Arm& arm) {
  const TunedSpace space(spec, AxesFor(spec, arm.formula, arm.settings));
  const std::vector<std::int64_t> seeds = TuningSeeds(spec.design);
  statistics::TuningProblem problem = space.problem();
  problem.other_residuals = ResidualsOf(arm, results);
  problem.earlier_choice = space.PointOf(arm.tuned);

  std::map<std::string, const Arm*> by_candidate;
  for (const ExperimentResults& candidate : results.candidates)
    by_candidate[candidate.name] = candidate.Find(arm.name);
  std::size_t entered = 0;
  std::vector<Point> failures;
  const statistics::Tuning tuning =
      statistics::Tune(problem, [&](const statistics::TuningRun& due) {
        const Arm* tried = by_candidate[CandidateName(space.ValuesAt(due.point))];
        const RunResult* run = tried == nullptr ? nullptr : tried->Find(seeds.at(due.seed));
        if (run == nullptr) return std::optional<statistics::Observation>();
        ++entered;
        if (run->message.starts_with(kFailedPastTheEdge)) failures.push_back(due.point);
        return statistics::ObservationOf(*run, results.schema);
      });

  ArmTuning standing{.entered = entered, .error = tuning.error, .fault = "tuning is not finished"};
  for (const auto& [point, seed] : tuning.runs)
    standing.runs.push_back({space.ValuesAt(point), seeds.at(seed)});
  if (!tuning.choice) return standing;
  standing.choice = space.ValuesAt(*tuning.choice);
  standing.fault = space.Describe(tuning.fault, *tuning.choice);
  // A run that diverges shows that the optimum lies before its point, but a run that fails does
  // not.
  const std::vector<Point> beside = problem.lattice.Star(problem.lattice.Nearest(*tuning.choice));
  if (const auto failure = std::ranges::find_first_of(failures, beside);
      failure != failures.end() && standing.fault.empty()) {
    standing.fault =
        absl::StrCat("best candidate is at the edge of those that work, since a run failed at ",
                     FormatValues(Abridged(space.ValuesAt(*failure))),
                     ", so list values up to the setting’s limit or set it");
  }
  return standing;
}

std::size_t MostTuningRuns(const ExperimentSpec& spec, const Formula& formula,
                           const Settings& own) {
  return spec.grid.axes.empty()
             ? 0
             : statistics::MostTuningRuns(TunedSpace(spec, AxesFor(spec, formula, own)).problem());
}

std::size_t UsualTuningRuns(const ExperimentSpec& spec) {
  return spec.grid.axes.empty()
             ? 0
             : statistics::UsualTuningRuns(TunedSpace(spec, spec.grid.axes).problem());
}

std::vector<std::vector<Value>> ValuesAroundTheMiddle(const ExperimentSpec& spec) {
  const TunedSpace space(spec, spec.grid.axes);
  const statistics::Lattice& lattice = space.problem().lattice;
  const std::vector<Point> listed = lattice.Listed();
  std::vector<std::vector<Value>> around;
  for (const Point& point : lattice.Star(lattice.Middle(0))) {
    if (std::ranges::count(listed, point) > 0) around.push_back(space.ValuesAt(point));
  }
  for (std::size_t kind = 1; kind < lattice.kinds; ++kind)
    around.push_back(space.ValuesAt(lattice.Middle(kind)));
  return around;
}

void AssessTuning(const ExperimentSpec& spec, ExperimentResults& results) {
  if (!spec.design.IsTuned()) return;
  for (Arm& arm : results.arms) {
    if (spec.grid.axes.empty()) {
      arm.tuning_fault = "grid is not recorded, so give `run` again";
      continue;
    }
    const ArmTuning tuning = TuneArm(spec, results, arm);
    arm.tuning_error = tuning.error;
    arm.tuning_fault = tuning.fault;
    if (!tuning.choice || arm.runs.empty()) continue;
    // A dry run's caps may have replaced a candidate's values.
    const auto chosen = std::ranges::find(results.candidates, CandidateName(*tuning.choice),
                                          &ExperimentResults::name);
    const std::vector<Value> values = chosen == results.candidates.end()
                                          ? *tuning.choice
                                          : statistics::TunedValues(results, chosen->settings);
    if (values == statistics::TunedValues(results, arm.tuned)) continue;
    arm.tuning_fault =
        absl::StrCat("best candidate is now ", FormatValues(Abridged(*tuning.choice)),
                     ", so run it again with --force");
  }
}

}  // namespace uelu::host
