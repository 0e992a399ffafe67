// Whether an experiment's code is still what its earlier runs had.
#ifndef UELU_HOST_PLAN_CODE_CHECK_HPP_
#define UELU_HOST_PLAN_CODE_CHECK_HPP_

#include <optional>
#include <set>
#include <string>

#include "host/plan/plan.hpp"
#include "host/store/scan.hpp"

namespace uelu::host {

// One serves an experiment and all its candidates.
class CodeCheck {
 public:
  // Before the folder's runs are compared with the plan: a script keeps the fingerprint that it has
  // there, since its files are compared one by one instead.
  static void KeepFingerprint(const std::optional<ExperimentRecord>& recorded,
                              PlannedExperiment& experiment);

  void Add(const FoundRun& run);
  void Add(const CodeCheck& other);

  // Gives the experiment's spec the builds and script files that its runs are to be held to.
  // Returns what has changed since the earlier runs, or nothing if they can be pooled with new
  // ones.
  std::string Settle(const std::optional<ExperimentRecord>& recorded, bool results_unchanged,
                     PlannedExperiment& experiment) const;

 private:
  bool JoinAllBuilds(const ExperimentSpec* recorded, PlannedExperiment& experiment) const;
  std::string EditedFiles(const ExperimentSpec& recorded,
                          const PlannedExperiment& experiment) const;
  std::string NewerThanTheRuns(const ExperimentSpec& recorded,
                               const PlannedExperiment& experiment) const;
  bool IsEdit(const std::string& name, const ScriptFile& file) const;

  bool any_begun_ = false;
  bool any_unfinished_ = false;
  bool any_killed_ = false;
  bool any_work_kept_ = false;       // a result, or files that a later attempt may go on from
  std::set<std::string> libraries_;  // the hashes of the builds that did that work
  std::filesystem::file_time_type first_result_ = std::filesystem::file_time_type::max();
  // What the runs show of a script's files.
  std::set<std::string> inputs_;     // left alone by a run that is done
  std::set<std::string> outputs_;    // rewritten during a finished run
  std::set<std::string> rewritten_;  // during any run
  std::set<std::string> created_;    // during any run
};

}  // namespace uelu::host

#endif  // UELU_HOST_PLAN_CODE_CHECK_HPP_
