// `uelu-host doctor`: what the runs would compute on, and whether it gives the right results.
#include <absl/cleanup/cleanup.h>
#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>

#include <algorithm>
#include <system_error>

#include "host/commands/study_options.hpp"
#include "host/executor/local.hpp"
#include "host/executor/placement.hpp"
#include "host/plan/overrides.hpp"
#include "host/plan/plan.hpp"
#include "host/store/scan.hpp"
#include "host/store/study_folder.hpp"
#include "host/strategy/strategy.hpp"
#include "host/study/names.hpp"
#include "host/terminal/console.hpp"
#include "host/terminal/signals.hpp"
#include "sdk/base/files.hpp"
#include "sdk/base/installation.hpp"
#include "sdk/base/status.hpp"

namespace uelu::host {
namespace {

std::string FactOf(const FoundRun& run, const char* name) {
  const Settings facts{run.record ? run.record->result.facts : std::vector<Value>()};
  return facts.Find(name) == nullptr ? "-" : facts.Text(name);
}

std::string DescribeMachine(const Machine& machine, const std::string& libtorch) {
  return Columns(
      {{"uelu", std::string(Version())},
       {"LibTorch", libtorch},
       {"Processor", absl::StrCat(ProcessorName(), ", ", machine.cores, " cores")},
       {"Memory", absl::StrFormat("%.0f GB", static_cast<double>(machine.memory_bytes) / 1e9)},
       {"GPUs", machine.gpus.empty() ? "none" : absl::StrJoin(machine.gpus, ", ")}});
}

// What one run showed.
struct Finding {
  std::string model;
  std::string precision;
  FoundRun run;
  std::string check;

  // 0 if the run was not timed.
  double StepSeconds() const {
    double seconds = 0;
    return absl::SimpleAtod(FactOf(run, UELU_FACT_STEP_SECONDS), &seconds) ? seconds : 0;
  }
  bool UsedOwnProducts() const { return FactOf(run, "own_products") == "used"; }
  bool IsOf(const ExperimentSpec& spec) const {
    return model == spec.name && precision == spec.settings.Text("precision");
  }
};

// A line for each model and precision that was timed both with our matrix products and with
// LibTorch's.
std::string CompareProducts(const std::vector<Finding>& findings) {
  std::string text;
  for (const Finding& ours : findings) {
    for (const Finding& theirs : findings) {
      if (!ours.UsedOwnProducts() || theirs.UsedOwnProducts() || ours.model != theirs.model ||
          ours.precision != theirs.precision || ours.StepSeconds() * theirs.StepSeconds() == 0)
        continue;
      absl::StrAppendFormat(
          &text,
          "%s in %s: a step takes %.2f ms with our products, and %.2f ms with LibTorch's; %s\n",
          ours.model, ours.precision, 1000 * ours.StepSeconds(), 1000 * theirs.StepSeconds(),
          theirs.StepSeconds() < ours.StepSeconds() ? "--set own_products=false chooses those"
                                                    : "ours are the default");
    }
  }
  return text.empty() ? text : "\n" + text;
}

absl::Status PrintFindings(const std::vector<Finding>& findings) {
  std::vector<std::vector<std::string>> rows = {
      {"model", "precision", "device", "kernels", "step, ms", "check"}};
  std::string libtorch;
  bool passed = true;
  for (const Finding& found : findings) {
    const double seconds = found.StepSeconds();
    rows.push_back({found.model, found.precision, FactOf(found.run, "device"),
                    FactOf(found.run, "kernels"),
                    seconds > 0 ? absl::StrFormat("%.2f", 1000 * seconds) : "-", found.check});
    passed = passed && (found.check == "passed" || found.check == "-");
    if (libtorch.size() <= 1) libtorch = FactOf(found.run, "libtorch");
  }
  Print(absl::StrCat(DescribeMachine(ThisMachine(), libtorch), "\n", Columns(rows),
                     CompareProducts(findings)));
  return passed ? absl::OkStatus()
                : absl::AbortedError("a check failed; please report it, with the lines above");
}

class DoctorCommand : public Command {
 public:
  void Declare(Options& options) override {
    compute_.Declare(options);
    options.List("--experiments", "NAME", selection_.experiments, "Only these models");
    options.Repeated("--set", "KEY=VALUE", overrides_, "Changes a setting: precision=bf16");
  }

  absl::Status Run() override {
    ProtocolOptions shipped;
    shipped.profile = "doctor";
    UELU_ASSIGN_OR_RETURN(const LoadedProtocol loaded, shipped.Load());
    UELU_ASSIGN_OR_RETURN(Study study,
                          PlanStudy(loaded.protocol, loaded.catalog, {selection_, overrides_}));
    UELU_ASSIGN_OR_RETURN(folder_, MakeTemporaryFolder("doctor"));
    std::error_code ignored;
    const absl::Cleanup remover = [&] { std::filesystem::remove_all(folder_, ignored); };
    DeferStopSignals();

    UELU_RETURN_IF_ERROR(ExamineWithBothProducts(study));
    if (!IsSetByTheUser("precision")) {
      SetInAll(Value::Text("precision", "auto"), study);
      UELU_RETURN_IF_ERROR(ExamineWithBothProducts(study));
    }
    return PrintFindings(findings_);
  }

 private:
  static void SetInAll(const Value& value, Study& study) {
    for (PlannedExperiment& experiment : study.experiments) experiment.spec.settings.Set(value);
  }

  bool IsSetByTheUser(const std::string& setting) const {
    return std::ranges::any_of(overrides_, [&](const std::string& text) {
      const absl::StatusOr<Assignment> assignment = ParseAssignment("--set", text);
      return assignment.ok() && SameName(assignment->node.key, setting);
    });
  }

  // Runs each model, unless it has been run in this precision. One that uses our own products is
  // run again with LibTorch's.
  absl::Status ExamineWithBothProducts(Study study) {
    const std::size_t earlier = findings_.size();
    UELU_RETURN_IF_ERROR(Examine(study, /*repeats=*/false));
    std::erase_if(study.experiments, [&](const PlannedExperiment& experiment) {
      return std::none_of(findings_.begin() + earlier, findings_.end(), [&](const Finding& found) {
        return found.model == experiment.spec.name && found.UsedOwnProducts();
      });
    });
    SetInAll(Value::Bool("own_products", false), study);
    return Examine(study, /*repeats=*/true);
  }

  absl::Status Examine(const Study& study, bool repeats) {
    Execution execution{.root = folder_ / absl::StrCat("runs-", findings_.size()),
                        .request = {.offline = true, .data_dir = folder_ / "data"},
                        .threads = compute_.threads};
    UELU_RETURN_IF_ERROR(compute_.ApplyTo(execution.request));
    UELU_ASSIGN_OR_RETURN(Placement placed, PlaceHere(study, execution, /*runs=*/1, /*jobs=*/1));
    std::erase_if(placed.study.experiments, [&](const PlannedExperiment& experiment) {
      return !repeats && std::ranges::any_of(findings_, [&](const Finding& found) {
        return found.IsOf(experiment.spec);
      });
    });
    if (placed.study.experiments.empty()) return absl::OkStatus();
    StudyFolder output(execution.root, placed.study, DueTrials);
    UELU_ASSIGN_OR_RETURN(
        const auto runs,
        ExecuteInRounds([&] { return output.EnterDue(/*force=*/false); }, placed.execution));
    UELU_RETURN_IF_ERROR(CheckNotStopped());
    for (const PlannedRun& planned : runs) {
      const ExperimentSpec& spec = *planned.trial.experiment;
      UELU_ASSIGN_OR_RETURN(
          const FoundRun run,
          ReadRun(execution.root / spec.name, planned.trial.arm->name, planned.trial.seed));
      findings_.push_back(
          {spec.name, spec.settings.Text("precision"), run,
           planned.status == UELU_RUN_DONE ? FactOf(run, "self_check") : planned.message});
    }
    return absl::OkStatus();
  }

  ComputeOptions compute_;
  Selection selection_;
  std::vector<std::string> overrides_;
  std::filesystem::path folder_;
  std::vector<Finding> findings_;
};

}  // namespace

std::unique_ptr<Command> MakeDoctorCommand() { return std::make_unique<DoctorCommand>(); }

}  // namespace uelu::host
