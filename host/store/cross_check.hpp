// Faults in a script's run that show only when it is compared with the experiment's other runs.
//
// Those runs may end later, so the check is repeated each time that the run's record is read.
#ifndef UELU_HOST_STORE_CROSS_CHECK_HPP_
#define UELU_HOST_STORE_CROSS_CHECK_HPP_

#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <utility>

#include "host/store/record.hpp"

namespace uelu::host {

// The script's files that some finished run did not write, and that are therefore inputs.
std::set<std::string> KnownInputs(const std::filesystem::path& experiment_dir);

class CrossCheck {
 public:
  explicit CrossCheck(std::filesystem::path experiment_dir)
      : experiment_dir_(std::move(experiment_dir)) {}

  // Marks the run as failed if its curve ends before another run's, or if an input was edited while
  // it ran. The file on disk is not changed.
  void Apply(RunRecord& record);

 private:
  void CheckLength(RunRecord& record);
  void CheckEdits(RunRecord& record);

  std::filesystem::path experiment_dir_;
  // These two are read when first needed.
  std::optional<double> furthest_step_;
  std::optional<std::set<std::string>> inputs_;
};

}  // namespace uelu::host

#endif  // UELU_HOST_STORE_CROSS_CHECK_HPP_
