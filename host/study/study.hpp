// A study is what a protocol or an output folder asks for. Nothing changes one once it is planned.
#ifndef UELU_HOST_STUDY_STUDY_HPP_
#define UELU_HOST_STUDY_STUDY_HPP_

#include <algorithm>
#include <cstddef>
#include <functional>
#include <optional>

#include "host/study/search_plan.hpp"
#include "host/study/trial.hpp"

namespace uelu::host {

struct PlannedExperiment {
  ExperimentSpec spec;  // it has no dataset or builds until it is prepared
  std::vector<ArmSpec> arms{};
  std::vector<ExperimentSpec> candidates{};  // the experiment at each point that its grid lists
  std::vector<Setting> declared{};
  // Set if the protocol gave no label. The label is then the data's title, followed by this text.
  std::optional<std::string> after_title{};
  // Whether the spec is taken as the output folder recorded it, with no look at its code or data.
  bool as_recorded = false;
  // If a search races on it: the experiment at each rung of the race, in the middle of its grid.
  std::vector<ExperimentSpec> race_rungs{};
  Formula shared_mlp{};  // the baseline's, which an arm has if it has none of its own

  // For the code that plans it: the specs of its candidates and rungs, and then its own.
  std::vector<ExperimentSpec*> AllSpecs() {
    std::vector<ExperimentSpec*> specs;
    for (ExperimentSpec& candidate : candidates) specs.push_back(&candidate);
    for (ExperimentSpec& rung : race_rungs) specs.push_back(&rung);
    specs.push_back(&spec);
    return specs;
  }

  // Whether each arm has its own value of the setting, since it is tuned or follows one that is.
  bool Tunes(const std::string& setting) const {
    return !candidates.empty() && std::ranges::count(spec.not_identity, setting) >
                                      std::ranges::count(candidates.front().not_identity, setting);
  }
};

struct Study {
  std::vector<PlannedExperiment> experiments{};
  ReportPreferences preferences{};              // that the output folder keeps for later reports
  std::vector<ReporterChoice> reporters{};      // for this command's own report
  std::vector<std::string> report_overrides{};  // the values of --set that reach only that report
  // If there is one, it races on the first experiment, and chooses the arms of them all.
  std::optional<SearchPlan> search{};
};

// A whole study's results, from one of our output folders or from the Python study's.
struct StudyResults {
  std::vector<ExperimentResults> experiments;  // in the protocol's order, as their arms are
  // From each alias to the name that it stands for. A sweep's name stands for several.
  std::multimap<std::string, std::string> experiment_aliases;
  std::multimap<std::string, std::string> activation_aliases;
  // ExperimentSpec::with_choices, by experiment. The Python study's have no entry.
  std::map<std::string, std::vector<std::string>> with_choices;
};

// On how many of its first seeds the baseline is run at each other length.
inline constexpr std::size_t kSeedsOfALength = 3;

struct RunCounts {
  std::size_t tuning = 0;   // the most that it can take
  std::size_t lengths = 0;  // of the baseline, at other lengths
  std::size_t first = 0;    // on the seeds that were asked for
  std::size_t further = 0;  // the most that sequential tests can add

  std::size_t Most() const { return tuning + lengths + first + further; }
};

RunCounts CountRuns(const Study& study);

struct Proposal {
  std::vector<Trial> trials{};         // in the order to do them, the finished ones too
  std::vector<std::string> remarks{};  // for the user, on what has just been decided
  bool is_complete = false;            // whether no result can lead to further trials
};

// A pure function from an experiment and its results so far to the trials that are due. The trials
// may have arms and candidates that the experiment does not list. Since a strategy keeps no state,
// a resumed study, a second host and a Slurm job all decide alike.
using Strategy = std::function<Proposal(const PlannedExperiment&, const ExperimentResults&)>;

}  // namespace uelu::host

#endif  // UELU_HOST_STUDY_STUDY_HPP_
