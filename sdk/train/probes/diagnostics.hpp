// Statistics of each site's outputs and gradients, such as their sparsity, size and dead units.
#ifndef UELU_SDK_TRAIN_PROBES_DIAGNOSTICS_HPP_
#define UELU_SDK_TRAIN_PROBES_DIAGNOSTICS_HPP_

#include <array>
#include <mutex>
#include <uelu/host.hpp>
#include <vector>

#include "sdk/formula/emit/kernel.hpp"
#include "sdk/train/learners/learner.hpp"

namespace uelu::train {

// An output or a slope is negligible at or below this share of the RMS over its position's
// channels. The test is relative, since a smooth activation is never exactly 0 and its scale is
// learned.
inline constexpr float kNegligibleShare = 0.01F;
// A unit is dead if its output is negligible for at least this share of the inputs. It is saturated
// if it is not dead, but its slope is negligible that often.
inline constexpr double kNearlyAll = 0.99;

class Diagnostics {
 public:
  // Probes the learner with the batch.
  Diagnostics(Learner& learner, const Batch& batch);

  // The rows of UELU_TABLE_DIAGNOSTICS, without their step.
  std::vector<Row> SiteRows() const;
  double gradient_norm() const { return gradient_norm_; }

 private:
  // The sums of the outputs, of their squares, and of the squares of the upstream gradients.
  using Sums = std::array<double, 3>;

  struct Tally {
    std::int64_t positions = 0;
    std::int64_t zeros = 0;
    float largest = 0;
    std::vector<std::int32_t> small_outputs;  // for each channel
    std::vector<std::int32_t> small_slopes;
    std::vector<Sums> parts;  // sorted, so that their total does not depend on the threads' timing
  };

  void Count(const Observation& seen);

  std::vector<SiteState> sites_;
  std::vector<formula::Kernel> kernels_;  // by site
  double predictions_;
  double gradient_norm_ = 0;
  std::mutex mutex_;
  std::vector<Tally> tallies_;
};

// The gradient norms of the steps between two evaluations.
struct NormTally {
  std::int64_t steps = 0;
  std::int64_t clipped = 0;
  double sum = 0;
  double largest = 0;

  void Add(GradientNorm gradient);
  // The row of UELU_TABLE_GRADIENTS, without its step.
  Row ToRow() const;
};

}  // namespace uelu::train

#endif  // UELU_SDK_TRAIN_PROBES_DIAGNOSTICS_HPP_
