// The activation's learned parameters, as rows of a run's tables.
#ifndef UELU_SDK_TRAIN_PROBES_PARAMETER_ROWS_HPP_
#define UELU_SDK_TRAIN_PROBES_PARAMETER_ROWS_HPP_

#include <cstdint>
#include <uelu/host.hpp>
#include <vector>

#include "sdk/formula/text/learned.hpp"
#include "sdk/train/learners/learner.hpp"

namespace uelu::train {

formula::Learned LearnedActivation(const Learner& learner);

// `trainable_NAME`: each trainable parameter's mean over its sites and channels.
Row TrainedParameters(const Learner& learner);

// The rows of UELU_TABLE_PARAMETERS for one step.
std::vector<Row> ParameterRows(const Learner& learner, std::int64_t step);

// The rows of UELU_TABLE_SHAPES. None if all the parameters are fixed.
std::vector<Row> ShapeRows(const Learner& learner);

}  // namespace uelu::train

#endif  // UELU_SDK_TRAIN_PROBES_PARAMETER_ROWS_HPP_
