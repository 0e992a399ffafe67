// Statistics of each site's outputs and gradients, such as their sparsity, size and dead units.
#ifndef UELU_SDK_TRAIN_PROBES_DIAGNOSTICS_HPP_
#define UELU_SDK_TRAIN_PROBES_DIAGNOSTICS_HPP_

#include <uelu/host.hpp>
#include <vector>

#include "sdk/train/learners/learner.hpp"
#include "sdk/train/probes/table_rows.hpp"

namespace uelu::train {

struct Diagnostics {
  double gradient_norm;
  TableRows sites{};  // the rows of UELU_TABLE_DIAGNOSTICS, without their step
};

// Measures the statistics in one forward and backward pass, without dropout or any update.
Diagnostics Diagnose(Learner& learner, const Batch& batch);

}  // namespace uelu::train

#endif  // UELU_SDK_TRAIN_PROBES_DIAGNOSTICS_HPP_
