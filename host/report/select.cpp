#include "host/report/select.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>

#include <algorithm>
#include <map>
#include <set>

#include "host/store/history.hpp"
#include "sdk/base/digest.hpp"
#include "sdk/base/status.hpp"
#include "sdk/base/suggest.hpp"

namespace uelu::host {
namespace {

using Experiments = std::vector<ExperimentResults>;
using Names = std::set<std::string>;

Names ExperimentNames(const Experiments& experiments) {
  Names names;
  for (const ExperimentResults& experiment : experiments) names.insert(experiment.name);
  return names;
}

Names ArmNames(const Experiments& experiments, bool with_sweeps) {
  Names names;
  for (const ExperimentResults& experiment : experiments) {
    for (const Arm& arm : experiment.arms) {
      names.insert(arm.name);
      if (with_sweeps && !arm.sweep.empty()) names.insert(arm.sweep);
    }
  }
  return names;
}

std::set<std::int64_t> Seeds(const Experiments& experiments) {
  std::set<std::int64_t> seeds;
  for (const ExperimentResults& experiment : experiments) {
    for (const Arm& arm : experiment.arms) {
      for (const RunResult& run : arm.runs) seeds.insert(run.seed);
    }
  }
  return seeds;
}

// The names that were typed, or all of them if none was.
absl::StatusOr<Names> Resolve(const std::vector<std::string>& typed, const Names& names,
                              const std::multimap<std::string, std::string>& aliases,
                              std::string_view kind) {
  if (typed.empty()) return names;
  std::map<std::string, Names> meanings;
  for (const auto& [alias, name] : aliases) {
    if (names.contains(name)) meanings[absl::AsciiStrToLower(alias)].insert(name);
  }
  for (const std::string& name : names) meanings[absl::AsciiStrToLower(name)] = {name};

  Names chosen;
  for (const std::string& word : typed) {
    const auto meaning = meanings.find(absl::AsciiStrToLower(word));
    if (meaning == meanings.end()) {
      std::vector<std::string> valid;
      valid.reserve(meanings.size());
      for (const auto& known : meanings) valid.push_back(known.first);
      return NotFound("--", kind, "s: the results have no ", kind, " \"", word, "\"",
                      Suggestion(word, valid));
    }
    chosen.insert(meaning->second.begin(), meaning->second.end());
  }
  return chosen;
}

absl::Status KeepSeeds(const std::vector<std::string>& typed, Experiments& experiments) {
  if (typed.empty()) return absl::OkStatus();
  UELU_ASSIGN_OR_RETURN(const std::vector<std::int64_t> seeds, ParseSeeds(typed));
  const std::set<std::int64_t> present = Seeds(experiments);
  for (const std::int64_t seed : seeds) {
    if (present.contains(seed)) continue;
    return NotFound("--seeds: the results have no seed ", seed, "; they have ",
                    absl::StrJoin(present, ", "));
  }
  const std::set<std::int64_t> chosen(seeds.begin(), seeds.end());
  for (ExperimentResults& experiment : experiments) {
    for (Arm& arm : experiment.arms) {
      if (!std::ranges::includes(chosen, ComparedSeeds(experiment, arm)))
        arm.flags |= UELU_ARM_SEEDS_LEFT_OUT;
    }
    for (Arm& arm : experiment.arms) {
      std::erase_if(arm.runs, [&](const RunResult& run) { return !chosen.contains(run.seed); });
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Experiments> SelectResults(StudyResults study, const Selection& selection) {
  Experiments& experiments = study.experiments;
  UELU_ASSIGN_OR_RETURN(const Names names,
                        Resolve(selection.experiments, ExperimentNames(experiments),
                                study.experiment_aliases, "experiment"));
  std::erase_if(experiments, [&](const ExperimentResults& e) { return !names.contains(e.name); });

  UELU_ASSIGN_OR_RETURN(const Names arms,
                        Resolve(selection.activations, ArmNames(experiments, true),
                                study.activation_aliases, "activation"));
  for (ExperimentResults& experiment : experiments) {
    // The Python study's folders have no history that counts their arms.
    if ((experiment.flags & UELU_RESULTS_IMPORTED) != 0)
      experiment.design.comparisons = std::ssize(experiment.arms) - 1;
    std::erase_if(experiment.arms, [&](const Arm& arm) {
      return !arms.contains(arm.name) && !arms.contains(arm.sweep);
    });
  }

  UELU_RETURN_IF_ERROR(KeepSeeds(selection.seeds, experiments));
  std::erase_if(experiments, [](const ExperimentResults& experiment) {
    const auto has_no_runs = [&](const Arm& arm) {
      return arm.runs.empty() && experiment.candidates.empty();
    };
    return std::ranges::all_of(experiment.arms, has_no_runs);
  });
  if (experiments.empty()) return NotFound("there are no runs to report");
  return std::move(experiments);
}

std::string SelectionName(const Experiments& selected, const Selection& selection) {
  constexpr std::size_t kLongest = 100;
  std::vector<std::string> parts;
  if (!selection.experiments.empty())
    parts.push_back(absl::StrJoin(ExperimentNames(selected), "+"));
  if (!selection.activations.empty())
    parts.push_back(absl::StrJoin(ArmNames(selected, false), "+"));
  if (!selection.seeds.empty()) parts.push_back("seeds-" + absl::StrJoin(Seeds(selected), "+"));

  const std::string name = absl::StrJoin(parts, "_");
  std::string safe = name.substr(0, kLongest);
  std::ranges::replace_if(
      safe, [](char c) { return !absl::ascii_isalnum(c) && !absl::StrContains("+-.", c); }, '_');
  if (safe.starts_with('.')) safe.front() = '_';
  return safe == name ? name : absl::StrCat(safe, "-", Sha256Of(name).substr(0, 8));
}

}  // namespace uelu::host
