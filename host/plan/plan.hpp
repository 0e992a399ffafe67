// A protocol, the plugins and the command line, resolved into a study.
#ifndef UELU_HOST_PLAN_PLAN_HPP_
#define UELU_HOST_PLAN_PLAN_HPP_

#include <absl/status/statusor.h>

#include <functional>
#include <string>
#include <vector>

#include "host/catalog/catalog.hpp"
#include "host/protocol/protocol.hpp"
#include "host/study/selection.hpp"
#include "host/study/specs.hpp"
#include "host/study/study.hpp"

namespace uelu::host {

// What the command line adds to a protocol, as it was typed.
struct PlanOptions {
  Selection selection{};
  std::vector<std::string> overrides{};  // of --set
  std::vector<std::string> tune{};
  std::string max_seeds{};
  std::string margin{};
  std::string rungs{};
  bool dry_run = false;
  bool with_arms = true;  // false for a command that trains nothing
};

absl::Status TooManyRuns();

// Checks all that can be checked without calling a plugin, in entries that are not selected too.
// An entry whose plugin is missing is an error only if it is selected.
absl::StatusOr<Study> PlanStudy(const Protocol& protocol, const Catalog& catalog,
                                const PlanOptions& options);

// A fallback that looks up a baseline's name when neither the protocol nor a plugin has it.
using OtherBaselines = std::function<absl::StatusOr<std::string>(const std::string& typed)>;

// Plans only the reporters, which needs no experiment's plugin.
absl::StatusOr<std::vector<ReporterChoice>> PlanReporters(const Protocol& protocol,
                                                          const Catalog& catalog,
                                                          const std::vector<std::string>& overrides,
                                                          const OtherBaselines& others);

// Gives each experiment's design its seeds, its baseline and its margin.
absl::Status CompleteDesigns(const Protocol& protocol, const PlanOptions& options,
                             const std::vector<std::int64_t>& first_seeds, Study& study);

}  // namespace uelu::host

#endif  // UELU_HOST_PLAN_PLAN_HPP_
