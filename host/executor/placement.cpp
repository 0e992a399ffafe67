#include "host/executor/placement.hpp"

#include "host/executor/slurm.hpp"
#include "host/plan/settle.hpp"
#include "host/store/study_folder.hpp"
#include "host/strategy/strategy.hpp"
#include "host/terminal/console.hpp"
#include "sdk/base/status.hpp"

namespace uelu::host {
namespace {

namespace fs = std::filesystem;

// "cpu", "cuda", or empty for anything else.
std::string KindOfDevice(std::string_view device) {
  return device.starts_with("cuda") ? "cuda" : device == "cpu" ? "cpu" : "";
}

// The device of the first run in that folder to have begun; empty if none has.
std::string EarlierDevice(const fs::path& experiment_dir) {
  std::string device;
  const auto tells_its_device = [&](const FoundRun& run) {
    if (!run.record || run.status == UELU_RUN_FAILED) return false;
    const Settings facts{run.record->result.facts};
    if (const Value* fact = facts.Find("device")) device = KindOfDevice(fact->text);
    return !device.empty();
  };
  FindRun(experiment_dir, tells_its_device).IgnoreError();
  return device;
}

// The same for a planned experiment, whose runs may be those of its heats or its candidates.
std::string EarlierDevice(const fs::path& root, const PlannedExperiment& experiment) {
  std::string earlier = EarlierDevice(root / experiment.spec.name);
  const fs::path first_round = RoundDir(root / experiment.spec.name, 1);
  for (const std::string& heat : Subfolders(first_round)) {
    if (earlier.empty()) earlier = EarlierDevice(first_round / heat);
  }
  for (const ExperimentSpec& candidate : experiment.candidates) {
    if (earlier.empty()) earlier = EarlierDevice(root / candidate.name);
  }
  return earlier;
}

constexpr const char* kStaysOnTheCpu =
    "the earlier runs in this folder used the CPU, so these will too. Give another --output-root "
    "for the GPU, or --device cuda to mix them";

class Placer {
 public:
  Placer(const Study& study, const Execution& execution)
      : planned_(study), placed_{study, execution} {}

  absl::StatusOr<Placement> Here(std::int64_t runs, std::int64_t jobs) {
    runs_ = runs;
    if (absl::Status status = PrepareToFit(jobs); !status.ok()) {
      // The GPU may be unable to run the study, as an old one cannot run bf16. That does not matter
      // if the earlier runs used the CPU, since the rest will too.
      if (!IsBadInput(status) || !IsKeptOnTheCpu()) return status;
      placed_.execution.request.device = "cpu";
      UELU_RETURN_IF_ERROR(PrepareToFit(jobs));
      Notice(kStaysOnTheCpu);
    }
    const bool has_gpus = !placed_.execution.allocation.gpus.empty();
    UELU_RETURN_IF_ERROR(ChooseDevice(has_gpus));
    const std::vector<std::string> guessed = machine_.gpus;
    if (!gpus_.empty()) machine_ = WithGpus(machine_, gpus_);
    // The jobs were allocated for other devices than those now chosen, so allocate them again.
    if (machine_.gpus != guessed || (has_gpus && placed_.execution.request.device == "cpu"))
      UELU_RETURN_IF_ERROR(PrepareToFit(jobs));
    return std::move(placed_);
  }

  absl::StatusOr<Placement> OnSlurm() {
    bool has_gpus = false;
    for (std::size_t i = 0; i < planned_.experiments.size(); ++i) {
      const Settings& slurm = planned_.experiments[i].spec.setup.slurm;
      has_gpus = has_gpus || slurm.Integer("gpus") > 0;
      UELU_RETURN_IF_ERROR(PrepareWithin(i, "", SlurmMemoryBytes(slurm)));
    }
    if (has_gpus) UELU_RETURN_IF_ERROR(ChooseDevice(has_gpus));
    return std::move(placed_);
  }

 private:
  bool IsKeptOnTheCpu() const {
    if (placed_.execution.request.device != "auto") return false;
    for (const PlannedExperiment& experiment : planned_.experiments) {
      const std::string earlier = EarlierDevice(placed_.execution.root, experiment);
      if (!earlier.empty()) return earlier == "cpu";
    }
    return false;
  }

  absl::Status PrepareWithin(std::size_t index, const std::string& device,
                             std::int64_t memory_bytes) {
    Request request = placed_.execution.request;
    request.device = device;
    request.threads = placed_.execution.threads > 0 ? placed_.execution.threads : machine_.cores;
    request.memory_bytes = memory_bytes;
    UELU_ASSIGN_OR_RETURN(Prepared prepared,
                          PrepareFor(placed_.execution.root, request, planned_, index));
    placed_.study.experiments[index] = std::move(prepared.experiment);
    if (!prepared.gpus.empty()) gpus_ = prepared.gpus;
    // A plugin that names no device chooses for itself.
    if (!KindOfDevice(prepared.device).empty()) devices_[index] = KindOfDevice(prepared.device);
    return absl::OkStatus();
  }

  // If a model fits in memory alone, but not beside the other jobs, fewer jobs run at once.
  absl::Status PrepareToFit(std::int64_t chosen_jobs) {
    const std::string& device = placed_.execution.request.device;
    Allocation& allocation = placed_.execution.allocation;
    allocation = Allocate(machine_, device, runs_, chosen_jobs, placed_.execution.threads);
    for (std::size_t i = 0; i < planned_.experiments.size(); ++i) {
      absl::Status status = PrepareWithin(i, device, allocation.memory_bytes);
      if (status.ok()) continue;
      if (chosen_jobs != 0 || allocation.jobs == 1 || !IsBadInput(status)) return status;
      UELU_RETURN_IF_ERROR(PrepareWithin(i, device, machine_.MemoryOfOne(1)));
      do {
        allocation =
            Allocate(machine_, device, runs_, allocation.jobs / 2, placed_.execution.threads);
      } while (allocation.jobs > 1 && !PrepareWithin(i, device, allocation.memory_bytes).ok());
    }
    return absl::OkStatus();
  }

  // Replaces `--device auto` by the device of the folder's earlier runs, or else by the one that
  // the plugins found. It stays "auto" if there is nothing to choose.
  absl::Status ChooseDevice(bool has_gpus) {
    const fs::path& root = placed_.execution.root;
    std::string& device = placed_.execution.request.device;
    if (device != "auto" || devices_.empty()) return absl::OkStatus();
    const std::string& found = devices_.rbegin()->second;
    std::string earlier;
    for (const auto& [index, kind] : devices_) {
      if (earlier.empty()) earlier = EarlierDevice(root, planned_.experiments[index]);
    }
    if (found == "cuda" && earlier == "cpu") {
      Notice(kStaysOnTheCpu);
      device = "cpu";
    } else if (found == "cpu" && earlier == "cuda") {
      UELU_ASSIGN_OR_RETURN(const auto runs, StudyFolder(root, placed_.study, DueTrials).ListDue());
      if (std::ranges::all_of(runs, IsFinished, &PlannedRun::status)) return absl::OkStatus();
      return Invalid("the earlier runs in ", root.string(),
                     " used a GPU, and LibTorch finds none here. Give --device cpu to do the "
                     "rest on the CPU");
    } else if (found == "cuda" || has_gpus) {
      if (found == "cpu")
        Notice("this LibTorch cannot use a GPU, so the runs will use the CPU; see docs/gpu.md");
      device = found;
    }
    return absl::OkStatus();
  }

  const Study& planned_;
  Placement placed_;
  Machine machine_ = ThisMachine();
  std::int64_t runs_ = 0;
  std::vector<std::size_t> gpus_;               // those that the plugins can use
  std::map<std::size_t, std::string> devices_;  // the device that each experiment would use
};

}  // namespace

absl::StatusOr<Placement> PlaceHere(const Study& study, const Execution& execution,
                                    std::int64_t runs, std::int64_t jobs) {
  return Placer(study, execution).Here(runs, jobs);
}

absl::StatusOr<Placement> PlaceOnSlurm(const Study& study, const Execution& execution) {
  return Placer(study, execution).OnSlurm();
}

}  // namespace uelu::host
