// The part of a study that a command is about.
#ifndef UELU_HOST_STUDY_SELECTION_HPP_
#define UELU_HOST_STUDY_SELECTION_HPP_

#include <absl/status/statusor.h>

#include <cstdint>
#include <string>
#include <vector>

namespace uelu::host {

// As the user typed it. An empty list selects all.
struct Selection {
  std::vector<std::string> experiments{};
  std::vector<std::string> activations{};
  std::vector<std::string> seeds{};

  bool empty() const { return experiments.empty() && activations.empty() && seeds.empty(); }
};

// The values of --seeds. Each must be a whole number, not negative and not repeated.
absl::StatusOr<std::vector<std::int64_t>> ParseSeeds(const std::vector<std::string>& texts);

}  // namespace uelu::host

#endif  // UELU_HOST_STUDY_SELECTION_HPP_
