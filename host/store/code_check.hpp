// Whether an experiment's code is still what its earlier runs had.
#ifndef UELU_HOST_STORE_CODE_CHECK_HPP_
#define UELU_HOST_STORE_CODE_CHECK_HPP_

#include "host/store/scan.hpp"

namespace uelu::host {

// It gathers what the runs of an experiment and of all its candidates show about their code.
class CodeCheck {
 public:
  void Add(const FoundRun& run);

  // `spec` comes as it was prepared, and leaves with the builds and script files that its new runs
  // are to be held to. `recorded` may be null. Returns what has changed since the earlier runs, or
  // nothing if they can be pooled with new ones.
  std::string Join(const ExperimentSpec* recorded, bool results_unchanged,
                   ExperimentSpec& spec) const;

  bool any_begun() const { return any_begun_; }

 private:
  bool JoinAllBuilds(const ExperimentSpec* recorded, ExperimentSpec& spec) const;
  std::string EditedFiles(const ExperimentSpec& recorded, const ExperimentSpec& prepared) const;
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

#endif  // UELU_HOST_STORE_CODE_CHECK_HPP_
