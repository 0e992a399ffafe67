// Expanding an experiment's entry: into one experiment for each point of its sweep, and each of
// those into its tuning candidates.
#ifndef UELU_HOST_PLAN_EXPERIMENTS_HPP_
#define UELU_HOST_PLAN_EXPERIMENTS_HPP_

#include <absl/status/statusor.h>

#include <vector>

#include "host/catalog/catalog.hpp"
#include "host/protocol/protocol.hpp"
#include "host/study/study.hpp"

namespace uelu::host {

// What the command line adds to an entry. Later nodes win.
struct EntryOverrides {
  std::vector<Node> settings{};  // of --set
  std::vector<Node> tune{};      // of --tune
  std::optional<Node> rungs{};   // of --rungs
};

// The entry's experiments, which have no arms, order or seeds yet.
absl::StatusOr<std::vector<PlannedExperiment>> ExperimentsOf(const ExperimentEntry& entry,
                                                             const Listed<ExperimentPlugin>& listed,
                                                             const EntryOverrides& overrides = {});

// Fills in Catalog::by_entry for the experiments that are scripts. Each setting that such an entry
// gives, tunes or has on its ladder is declared with the type of its values.
absl::Status DeclareScripts(const Protocol& protocol, Catalog& catalog);

}  // namespace uelu::host

#endif  // UELU_HOST_PLAN_EXPERIMENTS_HPP_
