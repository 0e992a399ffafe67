#include "plugins/reporters/analysis/outlook.hpp"

#include <absl/functional/function_ref.h>
#include <absl/strings/str_cat.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "plugins/reporters/analysis/wording.hpp"

namespace uelu::reporters {
namespace {

// The fewest seeds, beyond those already run, that give 80% power: the interval would exclude 0, or
// lie within the margin, four times in five. `level_at` gives the test's significance level for a
// number of seeds.
std::optional<std::int64_t> SeedsToDecide(const Comparison& c, double margin, double tuning_error,
                                          absl::FunctionRef<double(std::size_t)> level_at) {
  constexpr double kFourInFive = 0.8416;  // the standard normal's 80th percentile
  const double size = std::abs(c.difference.mean);
  const double room = std::max(size, margin - size);
  const auto pairs = static_cast<double>(c.pairs);
  const double sd = c.difference.deviation == statistics::Deviation::kSample
                        ? c.difference.sd
                        : c.difference.sd * std::sqrt(pairs / (pairs - 1));
  for (std::size_t n = c.pairs + 1; n <= kMostSeedsToAdvise; n += 1 + n / 50) {
    const double level = level_at(n);
    if (level == 0) continue;
    const statistics::Summary then{n, size, sd, statistics::Deviation::kSample, tuning_error};
    const double chance = kFourInFive * sd / std::sqrt(static_cast<double>(n));
    if (statistics::HalfWidth(then, level) + chance < room) return static_cast<std::int64_t>(n);
  }
  return std::nullopt;
}

std::string SeedsText(const std::optional<std::int64_t>& seeds) {
  return seeds ? absl::StrCat("about ", *seeds) : absl::StrCat("over ", kMostSeedsToAdvise);
}

// AboutArms, for the inconclusive comparisons alone.
std::string AboutUndecided(const ExperimentReport& experiment, std::string_view opening,
                           absl::FunctionRef<std::string(const Comparison&)> remark,
                           std::string_view ending) {
  const auto if_undecided = [&](const ArmReport& arm) {
    const Comparison* c = experiment.ComparisonOf(arm);
    return c != nullptr && c->verdict == "inconclusive" ? remark(*c) : "";
  };
  return AboutArms(experiment, opening, if_undecided, ending);
}

std::string FurtherLooks(const ExperimentReport& experiment) {
  const auto next_look = [](const Comparison& c) {
    return c.IsStillRunning() ? absl::StrCat("next at ", c.standing->wanted, " seeds") : "";
  };
  return AboutUndecided(experiment, "The test has more looks to take for ", next_look,
                        ": give `run` or `resume` again.");
}

std::string FurtherSeeds(const ExperimentReport& experiment) {
  const auto seeds = [](const Comparison& c) -> std::string {
    if (!c.outlook || c.outlook->if_tuned_exactly) return "";
    const std::optional<std::int64_t> if_added = c.outlook->if_added;
    return absl::StrCat(SeedsText(c.outlook->seeds),
                        if_added ? absl::StrCat(", or ", *if_added, " here") : "");
  };
  const bool can_add = std::ranges::any_of(experiment.comparisons, [](const Comparison& c) {
    return c.outlook && !c.outlook->if_tuned_exactly && c.outlook->if_added;
  });
  const bool exceeds_limit = std::ranges::any_of(experiment.comparisons, [](const Comparison& c) {
    return c.outlook && !c.outlook->if_tuned_exactly &&
           std::cmp_greater(c.outlook->seeds.value_or(kMostSeedsToAdvise),
                            statistics::kMostSequentialSeeds);
  });
  return AboutUndecided(
      experiment, "Seeds that would decide, if the differences hold: ", seeds,
      absl::StrCat(
          ". Give --max-seeds",
          exceeds_limit ? absl::StrCat(", up to ", statistics::kMostSequentialSeeds, ",") : "",
          " in a new --output-root, with other --seeds than these",
          can_add ? "; or add --seeds here, which faces a stricter test." : "."));
}

std::string FurtherTuning(const ExperimentReport& experiment) {
  const auto error = [&](const Comparison& c) -> std::string {
    if (!c.outlook || !c.outlook->if_tuned_exactly) return "";
    return absl::StrCat("±", MetricText(c.tuning_error, experiment.primary), "; without it, about ",
                        *c.outlook->if_tuned_exactly, " seeds would decide");
  };
  return AboutUndecided(experiment, "Tuning’s own error stands in the way for ", error,
                        ". More seeds do not shrink it, but more tune_seeds in the protocol do. "
                        "Use a new --output-root, with other --seeds than these.");
}

std::string FurtherPairs(const ExperimentReport& experiment) {
  const auto pairs = [](const Comparison& c) -> std::string {
    if (c.outlook || c.IsStillRunning() || c.pairs < 2) return "";
    const double fewest =
        std::floor(std::log2(2 / c.level.value_or(statistics::kSignificance))) + 1;
    return absl::StrCat(fewest, " or more");
  };
  return AboutUndecided(experiment, "A sign test needs one side to win nearly every pair: ", pairs,
                        ". Give --max-seeds in a new --output-root, at settings where no run "
                        "diverges or is unstable.");
}

std::string FirstSeeds(const ExperimentReport& experiment) {
  const bool any = std::ranges::any_of(experiment.comparisons, [](const Comparison& c) {
    return c.verdict == "inconclusive" && !c.standing && c.pairs < 2;
  });
  return any ? "A test needs at least two paired seeds: give more --seeds, or --max-seeds to add "
               "them until there is a verdict."
             : "";
}

std::string MissingMargin(const ExperimentReport& experiment) {
  const auto has_outlook = [](const Comparison& c) { return c.outlook.has_value(); };
  if (experiment.results->design.margin > 0 ||
      std::ranges::none_of(experiment.comparisons, has_outlook))
    return "";
  return "With no margin, no number of seeds can show that two activations are as good as each "
         "other: give the new study a --margin.";
}

}  // namespace

std::optional<Outlook> OutlookOf(const ExperimentReport& experiment, const Comparison& c) {
  if (c.verdict != "inconclusive" || !c.test || c.IsStillRunning()) return std::nullopt;
  const Design& design = experiment.results->design;
  const std::size_t family =
      std::max(statistics::FamilySize(design, *experiment.arms[experiment.baseline].arm),
               experiment.comparisons.size());
  const auto share = [family](double rate) { return rate / static_cast<double>(family); };
  const auto planned = [&](std::size_t) { return share(statistics::kSignificance); };
  const auto after_report = [&](std::size_t n) {
    return statistics::AnytimeLevel(n, share(statistics::kSignificanceAfterReport));
  };

  Outlook outlook{SeedsToDecide(c, design.margin, c.tuning_error, planned)};
  if (c.tuning_error > 0) {
    const std::optional<std::int64_t> without = SeedsToDecide(c, design.margin, 0, planned);
    if (without && (!outlook.seeds || *outlook.seeds > 2 * *without))
      outlook.if_tuned_exactly = without;
  } else if (outlook.seeds && c.seeds_needed) {
    outlook.seeds = c.seeds_needed;  // the same estimate by exact power, which the tables show
  }
  if (!design.IsSequential())
    outlook.if_added = SeedsToDecide(c, design.margin, c.tuning_error, after_report);
  return outlook;
}

std::vector<std::string> OutlookFindings(const ExperimentReport& experiment) {
  std::vector<std::string> sentences = {FirstSeeds(experiment),    FurtherLooks(experiment),
                                        FurtherSeeds(experiment),  FurtherTuning(experiment),
                                        MissingMargin(experiment), FurtherPairs(experiment)};
  std::erase(sentences, "");
  return sentences;
}

}  // namespace uelu::reporters
