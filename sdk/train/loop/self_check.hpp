// Compares the fast kernels with the plain ones, on the device where they are about to train.
#ifndef UELU_SDK_TRAIN_LOOP_SELF_CHECK_HPP_
#define UELU_SDK_TRAIN_LOOP_SELF_CHECK_HPP_

#include <functional>
#include <memory>
#include <string>
#include <tuple>
#include <uelu/host.hpp>
#include <uelu/request.hpp>
#include <vector>

#include "sdk/train/learners/learner.hpp"

namespace uelu::train {

// What decides a check's outcome in one process: the settings, the formulas' hash and their
// parameters.
using CheckedCase = std::tuple<std::vector<Value>, std::string, std::vector<Parameter>>;
using PassedChecks = std::vector<CheckedCase>;

struct SelfCheck {
  // Takes a value of the `kernels` setting.
  std::function<std::unique_ptr<Learner>(const std::string& kernels)> make_learner;
  Batch batch;  // that each step's samples are drawn from
  // The batch size of each step. At training's own batch size, the kernels take the same code paths
  // as in training.
  std::int64_t samples;
  double tolerance;  // as a share of each quantity's norm
  // For a discontinuous formula: if this check exceeds the tolerance, these decide in its place.
  // jumps.hpp says why.
  std::vector<SelfCheck> around_jumps{};

  // Trains for a few steps with `kernels` and with the plain ones. Returns a description of the
  // first error or difference, or an empty string. If memory runs out, it tries again with half the
  // samples.
  std::string FaultOf(const std::string& kernels) const;

  // Tries "tuned", "eager" and "plain" in that order, starting from `wanted`, and returns the first
  // that passes. It tells the user of each failure, and records them in the fact `self_check`.
  std::string ChooseKernels(std::string wanted, const Host& host) const;
};

}  // namespace uelu::train

#endif  // UELU_SDK_TRAIN_LOOP_SELF_CHECK_HPP_
