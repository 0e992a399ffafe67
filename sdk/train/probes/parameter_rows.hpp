// The formulas' learned parameters, as rows of a run's tables.
#ifndef UELU_SDK_TRAIN_PROBES_PARAMETER_ROWS_HPP_
#define UELU_SDK_TRAIN_PROBES_PARAMETER_ROWS_HPP_

#include <cstdint>
#include <uelu/host.hpp>
#include <vector>

#include "sdk/formula/text/learned.hpp"
#include "sdk/train/learners/learner.hpp"
#include "sdk/train/probes/table_rows.hpp"

namespace uelu::train {

// One role's formula, with its parameters' values at each of its sites.
formula::Learned LearnedFormula(const Learner& learner, const FormulaSlot& slot);

// `trainable_NAME`: each trainable parameter's mean over its sites and channels.
Row TrainedParameters(const Learner& learner);

// The rows of UELU_TABLE_PARAMETERS for one step.
TableRows ParameterRows(const Learner& learner, std::int64_t step);

// The rows of UELU_TABLE_SHAPES. A site whose parameters are all fixed has none.
TableRows ShapeRows(const Learner& learner);

}  // namespace uelu::train

#endif  // UELU_SDK_TRAIN_PROBES_PARAMETER_ROWS_HPP_
