// `uelu-host doctor`: what the runs would compute on, and whether it gives the right results.
#include <absl/cleanup/cleanup.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>

#include <system_error>

#include "host/commands/study_options.hpp"
#include "host/executor/local.hpp"
#include "host/executor/placement.hpp"
#include "host/plan/plan.hpp"
#include "host/store/scan.hpp"
#include "host/store/study_folder.hpp"
#include "host/strategy/strategy.hpp"
#include "host/study/installation.hpp"
#include "host/terminal/console.hpp"
#include "host/terminal/signals.hpp"
#include "sdk/base/files.hpp"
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

absl::Status PrintFindings(const std::filesystem::path& root, const std::vector<PlannedRun>& runs) {
  std::vector<std::vector<std::string>> rows = {
      {"model", "device", "kernels", "step, ms", "check"}};
  std::string libtorch;
  bool passed = true;
  for (const PlannedRun& planned : runs) {
    const std::string& name = planned.trial.experiment->name;
    UELU_ASSIGN_OR_RETURN(const FoundRun run,
                          ReadRun(root / name, planned.trial.arm->name, planned.trial.seed));
    double seconds = 0;
    const bool timed = absl::SimpleAtod(FactOf(run, UELU_FACT_STEP_SECONDS), &seconds);
    const std::string check =
        planned.status == UELU_RUN_DONE ? FactOf(run, "self_check") : planned.message;
    rows.push_back({name, FactOf(run, "device"), FactOf(run, "kernels"),
                    timed ? absl::StrFormat("%.2f", 1000 * seconds) : "-", check});
    passed = passed && (check == "passed" || check == "-");
    if (libtorch.size() <= 1) libtorch = FactOf(run, "libtorch");
  }
  Print(absl::StrCat(DescribeMachine(ThisMachine(), libtorch), "\n", Columns(rows)));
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
    UELU_ASSIGN_OR_RETURN(const Study study,
                          PlanStudy(loaded.protocol, loaded.catalog, {selection_, overrides_}));
    UELU_ASSIGN_OR_RETURN(const std::filesystem::path folder, MakeTemporaryFolder("doctor"));
    std::error_code ignored;
    const absl::Cleanup remover = [&] { std::filesystem::remove_all(folder, ignored); };
    DeferStopSignals();

    Execution execution{.root = folder / "runs",
                        .request = {.offline = true, .data_dir = folder / "data"},
                        .threads = compute_.threads};
    UELU_RETURN_IF_ERROR(compute_.ApplyTo(execution.request));
    UELU_ASSIGN_OR_RETURN(const Placement placed,
                          PlaceHere(study, execution, /*runs=*/1, /*jobs=*/1));
    StudyFolder output(execution.root, placed.study, DueTrials);
    UELU_ASSIGN_OR_RETURN(
        const auto runs,
        ExecuteInRounds([&] { return output.EnterDue(/*force=*/false); }, placed.execution));
    UELU_RETURN_IF_ERROR(CheckNotStopped());
    return PrintFindings(execution.root, runs);
  }

 private:
  ComputeOptions compute_;
  Selection selection_;
  std::vector<std::string> overrides_;
};

}  // namespace

std::unique_ptr<Command> MakeDoctorCommand() { return std::make_unique<DoctorCommand>(); }

}  // namespace uelu::host
