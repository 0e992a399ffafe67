#include "host/commands/next_round.hpp"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <limits>
#include <memory>
#include <set>

#include "host/commands/study_options.hpp"
#include "host/protocol/setting_value.hpp"
#include "host/study/installation.hpp"
#include "host/study/layout.hpp"
#include "host/study/setting_text.hpp"
#include "host/terminal/console.hpp"
#include "sdk/base/numbers.hpp"
#include "sdk/base/status.hpp"

namespace uelu::host {
namespace {

// The plan comes from the output folder, so editing the protocol meanwhile changes nothing.
class NextRoundCommand : public Command {
 public:
  void Declare(Options& options) override {
    options.Text("OUTPUT_ROOT", "", root_, "");
    options.Require("OUTPUT_ROOT");
    options.Repeated("--experiment", "NAME=LIBRARY", experiments_, "");
    options.Repeated("--activation", "NAME", activations_, "");
    options.Repeated("--slurm", "KEY=VALUE", slurm_settings_, "");
    options.Repeated("--sbatch", "OPTION", slurm_.options, "");
    options.Text("--checkpoint-seconds", "SECONDS", checkpoint_seconds_, "");
    options.Flag("--report", report_, "");
    options.Flag("--force", force_, "");
    data_.Declare(options);
    compute_.Declare(options);
  }

  absl::Status Run() override {
    UELU_ASSIGN_OR_RETURN(const Execution execution,
                          ExecutionOf(root_, data_, compute_, checkpoint_seconds_));
    UELU_RETURN_IF_ERROR(ReadSlurmSettings());
    Plan plan;
    for (const std::string& text : experiments_) {
      const std::pair<std::string, std::string> parts =
          absl::StrSplit(text, absl::MaxSplits('=', 1));
      UELU_ASSIGN_OR_RETURN(plan.experiments.emplace_back(),
                            Recall(execution.root, parts.first, parts.second));
    }
    UELU_ASSIGN_OR_RETURN(const ReportPreferences preferences,
                          ReadReportPreferences(execution.root));
    UELU_ASSIGN_OR_RETURN(std::vector<PlannedRun> runs,
                          RegisterPlan(execution.root, plan, preferences, force_));

    // A run that failed or was cancelled is left for the user, or the rounds might never end.
    std::erase_if(runs, [](const PlannedRun& run) { return !run.is_new; });
    if (runs.empty()) {
      Say("There is no further round.");
      return absl::OkStatus();
    }
    if (report_) slurm_.report = {HostExecutable(), "report", execution.root};
    slurm_.next_round = NextRoundWords(plan, execution, slurm_, force_);
    UELU_ASSIGN_OR_RETURN(const auto jobs, MakeSlurmJobs(runs, execution, slurm_));
    return SubmitSlurmJobs(jobs, execution.root);
  }

 private:
  absl::Status ReadSlurmSettings() {
    for (const std::string& text : slurm_settings_) {
      const std::pair<std::string, std::string> parts =
          absl::StrSplit(text, absl::MaxSplits('=', 1));
      UELU_ASSIGN_OR_RETURN(const Value value,
                            ParseSetting(SlurmSettings(), "slurm", parts.first, parts.second));
      slurm_.settings.Set(value);
    }
    return absl::OkStatus();
  }

  absl::StatusOr<PlannedExperiment> Recall(const std::filesystem::path& root,
                                           const std::string& name,
                                           const std::string& library) const {
    UELU_ASSIGN_OR_RETURN(ExperimentRecord record,
                          ReadExperimentRecord(ExperimentFile(root / name)));
    std::erase_if(record.arms, [&](const ArmSpec& arm) {
      return std::ranges::count(activations_, arm.name) == 0;
    });
    if (record.arms.empty())
      return absl::NotFoundError((root / name).string() + " no longer has these activations");
    PlannedExperiment experiment{record.experiment, record.arms, library};
    experiment.spec.name = name;
    for (const std::string& folder : experiment.spec.candidates) {
      UELU_ASSIGN_OR_RETURN(PlannedExperiment candidate,
                            Recall(root, CandidateDir(name, folder), library));
      candidate.is_candidate = true;
      experiment.candidates.push_back(std::move(candidate));
    }
    return experiment;
  }

  std::string root_;
  std::vector<std::string> experiments_;
  std::vector<std::string> activations_;
  std::vector<std::string> slurm_settings_;
  std::string checkpoint_seconds_ = "60";
  bool report_ = false;
  bool force_ = false;
  SlurmOptions slurm_{Settings::Defaults(SlurmSettings()), {}, {}};
  DataOptions data_;
  ComputeOptions compute_;
};

}  // namespace

std::vector<std::string> NextRoundWords(const Plan& plan, const Execution& execution,
                                        const SlurmOptions& slurm, bool force) {
  std::vector<std::string> words = {HostExecutable(), "next-round", execution.root};
  const auto add = [&](std::string_view option, const auto&... parts) {
    words.push_back(absl::StrCat(option, "=", parts...));
  };
  std::set<std::string> arms;
  for (const PlannedExperiment& experiment : plan.experiments) {
    if (!experiment.spec.design.IsAdaptive()) continue;
    add("--experiment", experiment.spec.name, "=", experiment.library.string());
    for (const ArmSpec& arm : experiment.arms) arms.insert(arm.name);
  }
  if (arms.empty()) return {};
  for (const std::string& arm : arms) add("--activation", arm);
  for (const Value& value : slurm.settings.values)
    add("--slurm", value.name, "=", FormatValue(value));
  for (const std::string& option : slurm.options) add("--sbatch", option);

  const Request& request = execution.request;
  add("--data-dir", request.data_dir);
  add("--device", request.device);
  add("--num-workers", request.batch_threads);
  add("--checkpoint-seconds", FormatNumber(request.checkpoint_seconds));
  if (execution.threads_chosen) add("--threads", execution.allocation.threads);
  if (!slurm.report.empty()) words.emplace_back("--report");
  if (force) words.emplace_back("--force");
  return words;
}

std::unique_ptr<Command> MakeNextRoundCommand() { return std::make_unique<NextRoundCommand>(); }

}  // namespace uelu::host
