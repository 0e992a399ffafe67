#include "host/plan/device.hpp"

#include <absl/strings/str_cat.h>

#include <algorithm>

#include "host/plan/registration.hpp"
#include "host/store/scan.hpp"
#include "host/terminal/console.hpp"
#include "sdk/base/status.hpp"

namespace uelu::host {
namespace {

// "cpu", "cuda", or empty for anything else.
std::string KindOfDevice(std::string_view device) {
  return device.starts_with("cuda") ? "cuda" : device == "cpu" ? "cpu" : "";
}

// That of the first run to have begun.
std::string EarlierDevice(const std::filesystem::path& root, const PlannedExperiment& experiment) {
  std::string device;
  const auto tells_its_device = [&](const FoundRun& run) {
    if (!run.record || run.status == UELU_RUN_FAILED) return false;
    const Settings facts{run.record->result.facts};
    if (const Value* fact = facts.Find("device")) device = KindOfDevice(fact->text);
    return !device.empty();
  };
  FindRun(root / experiment.spec.name, tells_its_device).IgnoreError();
  if (!device.empty() || experiment.candidates.empty()) return device;
  return EarlierDevice(root, experiment.candidates.front());
}

}  // namespace

absl::StatusOr<std::string> SettleDevice(const std::filesystem::path& root, Plan& plan,
                                         bool has_gpus) {
  std::string found;
  std::string earlier;
  for (const PlannedExperiment& experiment : plan.experiments) {
    if (KindOfDevice(experiment.device).empty()) continue;  // its plugin chooses for itself
    found = KindOfDevice(experiment.device);
    if (earlier.empty()) earlier = EarlierDevice(root, experiment);
  }
  if (found == "cuda" && earlier == "cpu") {
    Notice(
        "the earlier runs in this folder used the CPU, so these will too. Give another "
        "--output-root for the GPU, or --device cuda to mix them");
    return "cpu";
  }
  if (found == "cpu" && earlier == "cuda") {
    UELU_ASSIGN_OR_RETURN(const std::vector<PlannedRun> runs, ListRuns(root, plan));
    if (std::ranges::all_of(runs, IsFinished, &PlannedRun::status)) return "auto";
    return absl::InvalidArgumentError(absl::StrCat(
        "the earlier runs in ", root.string(),
        " used a GPU, and LibTorch finds none here. Give --device cpu to do the rest on the CPU"));
  }
  if (found == "cpu" && has_gpus)
    Notice("this LibTorch cannot use a GPU, so the runs will use the CPU; see docs/gpu.md");
  return found == "cuda" || (found == "cpu" && has_gpus) ? found : "auto";
}

}  // namespace uelu::host
