// Looking for an input at which the formula, or a gradient of it, is not finite.
#ifndef UELU_SDK_TRAIN_PROBES_FORMULA_WATCH_HPP_
#define UELU_SDK_TRAIN_PROBES_FORMULA_WATCH_HPP_

#include <cstddef>
#include <mutex>
#include <string>
#include <vector>

#include "sdk/train/learners/learner.hpp"

namespace uelu::train {

// It is slow, so use it only on a batch whose loss was not finite.
class FormulaWatch {
 public:
  // It copies the present values of the learner's parameters.
  explicit FormulaWatch(const Learner& learner) : sites_(learner.Sites()) {}

  Observer observer();
  // The fault at the earliest site that has one, such as "at site 0, exp(z) is inf at z = 95.3".
  // Empty if there is none.
  const std::string& finding() const { return finding_; }

 private:
  std::string Search(const Observation& seen) const;

  std::vector<SiteState> sites_;
  std::mutex mutex_;
  std::size_t found_at_ = sites_.size();
  std::string finding_;
};

}  // namespace uelu::train

#endif  // UELU_SDK_TRAIN_PROBES_FORMULA_WATCH_HPP_
