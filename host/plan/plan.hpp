// A protocol, the plugins and the command line, resolved into runs.
#ifndef UELU_HOST_PLAN_PLAN_HPP_
#define UELU_HOST_PLAN_PLAN_HPP_

#include <absl/status/statusor.h>

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "host/catalog/catalog.hpp"
#include "host/protocol/protocol.hpp"
#include "host/study/selection.hpp"
#include "host/study/specs.hpp"

namespace uelu::host {

// An experiment's code, as it was when the experiment was prepared.
struct PreparedCode {
  PluginBuild build;
  ScriptFiles script_files;
  Dataset dataset;  // for a script, its fingerprint is that of the code
};

struct PlannedExperiment {
  ExperimentSpec spec;  // without its dataset until it has been prepared
  std::vector<ArmSpec> arms{};
  std::filesystem::path library{};
  std::vector<Setting> declared{};
  bool can_evaluate = false;
  // The --set and --tune that reach it, in a form that needs no other experiment to be selected.
  std::vector<std::string> arguments{};
  // If the plugin's title is to replace its label: what a sweep adds to that.
  std::optional<std::string> after_title{};
  // Its tuning runs: the same arms, with other settings and on the tuning seeds.
  std::vector<PlannedExperiment> candidates{};
  bool is_candidate = false;
  std::string device{};  // that it would train on, if preparing it told
  std::size_t gpus = 0;  // that it can use, likewise
  std::optional<PreparedCode> code{};

  // Whether each arm has its own value of the setting: one that is tuned, or follows one that is.
  bool Tunes(const std::string& setting) const;
};

// The one reporters' setting that an output folder does not remember from --set.
inline constexpr std::string_view kFigures = "figures";

// Each experiment runs each of its arms with each seed: after tuning them, if it is tuned, and then
// with more seeds, if it is sequential.
struct Plan {
  std::vector<PlannedExperiment> experiments;
  std::vector<std::int64_t> seeds;
  std::vector<ReporterChoice> reporters;
  Settings slurm;
  std::vector<std::string> overrides;  // the values of --set for reporters and Slurm
  // Its seeds were chosen together with those in the folder, and before any report.
  bool is_part = false;
  std::vector<ReporterChoice> lasting_reporters{};  // for later reports
  // The user says that changes to the code leave the results as they were.
  bool results_unchanged = false;

  // With `seeds` alone, and no tuning.
  std::size_t CountRuns() const;
  // With tuning, and every seed that a sequential test could ask for.
  std::size_t CountMostRuns() const;
};

// --tune, --max-seeds and --margin, as they were typed.
struct DesignOptions {
  std::vector<std::string> tune{};
  std::string max_seeds{};
  std::string margin{};
};

absl::Status TooManyRuns();

// Checks all that can be checked without calling a plugin, in entries that are not selected too.
// An entry whose plugin is missing is an error only if it is selected.
absl::StatusOr<Plan> MakePlan(const Protocol& protocol, const Catalog& catalog,
                              const Selection& selection, const std::vector<std::string>& overrides,
                              const DesignOptions& design = {});

// The same with no arms, for commands that train nothing.
absl::StatusOr<Plan> MakePlanWithoutArms(const Protocol& protocol, const Catalog& catalog,
                                         const Selection& selection,
                                         const std::vector<std::string>& overrides);

// Finds a baseline that neither the protocol nor a plugin has.
using OtherBaselines = std::function<absl::StatusOr<std::string>(const std::string& typed)>;

// Only the reporters, which needs no experiment's plugin.
absl::StatusOr<std::vector<ReporterChoice>> PlanReporters(const Protocol& protocol,
                                                          const Catalog& catalog,
                                                          const std::vector<std::string>& overrides,
                                                          const OtherBaselines& others);

}  // namespace uelu::host

#endif  // UELU_HOST_PLAN_PLAN_HPP_
