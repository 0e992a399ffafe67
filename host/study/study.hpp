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
  // The declarations of the settings that the experiment takes.
  std::vector<Setting> declared{};
  // Set if the protocol gave no label. The label is then the data's title, followed by this text.
  std::optional<std::string> after_title{};
  // Whether the spec is trusted as the output folder recorded it, so that its data is not prepared
  // and its code is not checked.
  bool as_recorded = false;
  // If a search races on it: the experiment at each rung of the race, with its tuned settings in
  // the middle of their grid.
  std::vector<ExperimentSpec> race_rungs{};
  // The baseline's MLP formula, which an arm uses if it has none of its own.
  Formula shared_mlp{};

  // The specs of its candidates and its race's rungs, and then its own, for planning to change
  // together.
  std::vector<ExperimentSpec*> AllSpecs() {
    std::vector<ExperimentSpec*> specs;
    for (ExperimentSpec& candidate : candidates) specs.push_back(&candidate);
    for (ExperimentSpec& rung : race_rungs) specs.push_back(&rung);
    specs.push_back(&spec);
    return specs;
  }

  // Whether tuning chooses the setting for each arm, since it is tuned or follows one that is.
  bool Tunes(const std::string& setting) const {
    return !candidates.empty() && std::ranges::count(spec.not_identity, setting) >
                                      std::ranges::count(candidates.front().not_identity, setting);
  }
};

struct Study {
  std::vector<PlannedExperiment> experiments{};
  ReportPreferences preferences{};              // kept in the output folder for later reports
  std::vector<ReporterChoice> reporters{};      // for this command's own report
  std::vector<std::string> report_overrides{};  // the values of --set that reach only that report
  // A search races on the first experiment, and its finalists become the arms of every experiment.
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

// The baseline is run at each other length on this many of its first seeds.
inline constexpr std::size_t kSeedsOfALength = 3;

struct RunCounts {
  std::size_t tuning = 0;   // the most that tuning can take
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
