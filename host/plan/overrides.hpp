// Finding which experiment, activation or reporter each --set KEY=VALUE is for.
#ifndef UELU_HOST_PLAN_OVERRIDES_HPP_
#define UELU_HOST_PLAN_OVERRIDES_HPP_

#include <absl/status/statusor.h>

#include <string>
#include <string_view>
#include <vector>

#include "host/catalog/catalog.hpp"
#include "host/plan/activations.hpp"
#include "host/protocol/protocol.hpp"

namespace uelu::host {

// A key has the form [EXPERIMENT.][ACTIVATION.]SETTING, [EXPERIMENT.]ACTIVATION.experiment.SETTING,
// REPORTER.SETTING or slurm.SETTING.
struct Assignment {
  std::string owner;  // all before the key's last dot
  Node node;          // its key is the setting
};

// `text` is a value of `option`, such as --set.
absl::StatusOr<Assignment> ParseAssignment(const std::string& option, const std::string& text);

// An assignment with its owner found. The owners that it does not name are null.
struct Override {
  Node node;  // its key is the setting
  const ExperimentEntry* experiment = nullptr;
  const ResolvedActivation* activation = nullptr;
  const Listed<ReporterPlugin>* reporter = nullptr;
  bool slurm = false;

  bool IsBare() const {
    return experiment == nullptr && activation == nullptr && reporter == nullptr && !slurm;
  }
};

// Resolves the values of `option`, and returns them in the order to apply them. Those that name an
// experiment come last, and so win.
absl::StatusOr<std::vector<Override>> ReadOverrides(
    const std::vector<std::string>& texts, const Protocol& protocol,
    const std::vector<ResolvedActivation>& activations, const Catalog& catalog,
    const std::string& option = "--set");

// A protocol that names no reporter uses the shipped ones, or a user's that replaces one of them.
bool UsesReporter(const Protocol& protocol, const Listed<ReporterPlugin>& reporter);

bool AnExperimentHas(const Protocol& protocol, const Catalog& catalog, const std::string& setting);

// By name or alias, in any letter case. NotFound suggests the nearest.
absl::StatusOr<const ExperimentEntry*> FindExperiment(const Protocol& protocol,
                                                      std::string_view name);

}  // namespace uelu::host

#endif  // UELU_HOST_PLAN_OVERRIDES_HPP_
