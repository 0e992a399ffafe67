// A protocol and the command line, resolved into a study that is a search.
#ifndef UELU_HOST_PLAN_SEARCH_HPP_
#define UELU_HOST_PLAN_SEARCH_HPP_

#include <absl/status/statusor.h>

#include <cstdint>
#include <filesystem>
#include <string>

#include "host/plan/plan.hpp"

namespace uelu::host {

// What the command line adds to the [search] table. A number that was not given is 0.
struct SearchOptions {
  std::int64_t runs = 0;
  std::int64_t keep = 0;
  std::string formulas{};  // a file; empty for evolution
  bool no_confirm = false;
  std::string role{};  // empty for the protocol's
};

// Plans a search. The study's experiments have the rivals as their arms. A search for the MLP's
// role turns on `match_output` and tunes `input_gain`, unless the user has set them, since the
// winner would otherwise be whichever formula had the best scale.
absl::StatusOr<Study> PlanSearch(Protocol protocol, const Catalog& catalog,
                                 const PlanOptions& options, const SearchOptions& search,
                                 const std::filesystem::path& root);

// The start of finalists.toml in the output folder `root`: a protocol that extends the search's,
// and says in TOML what the command line added to it. `study` is what PlanStudy made of the two.
absl::StatusOr<std::string> ProtocolTextOf(const Protocol& protocol, const Catalog& catalog,
                                           const PlanOptions& options, const Study& study,
                                           const std::filesystem::path& root);

// Replaces "auto" in that text by the values that the study has settled on, so that finalists.toml
// trains alike on any hardware.
void WriteSettledValues(Study& prepared);

}  // namespace uelu::host

#endif  // UELU_HOST_PLAN_SEARCH_HPP_
