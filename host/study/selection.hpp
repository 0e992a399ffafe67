// The part of a study that a command is about.
#ifndef UELU_HOST_STUDY_SELECTION_HPP_
#define UELU_HOST_STUDY_SELECTION_HPP_

#include <absl/status/statusor.h>

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace uelu::host {

// The names and seeds as the user typed them. An empty list selects all.
struct Selection {
  std::vector<std::string> experiments{};
  std::vector<std::string> activations{};
  std::vector<std::string> seeds{};

  bool empty() const { return experiments.empty() && activations.empty() && seeds.empty(); }
};

inline constexpr std::size_t kMostRuns = 100'000;

// The values of --seeds: whole numbers from 0, or ranges such as 1-10. None may be repeated.
absl::StatusOr<std::vector<std::int64_t>> ParseSeeds(const std::vector<std::string>& texts);

}  // namespace uelu::host

#endif  // UELU_HOST_STUDY_SELECTION_HPP_
