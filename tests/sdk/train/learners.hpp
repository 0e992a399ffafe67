// What tests of the training toolkit make learners from, and read from them.
#ifndef UELU_TESTS_SDK_TRAIN_LEARNERS_HPP_
#define UELU_TESTS_SDK_TRAIN_LEARNERS_HPP_

#include <memory>
#include <string>
#include <uelu/formula.hpp>

#include "sdk/train/backends/cpu/backend.hpp"
#include "sdk/train/backends/reference/backend.hpp"
#include "sdk/train/learners/layer_learner.hpp"
#include "tests/support/recording_host.hpp"

namespace uelu::testing {

inline std::unique_ptr<train::Backend> Cpu(const train::BackendOptions& options = {}) {
  return std::make_unique<train::CpuBackend>(options);
}

inline std::unique_ptr<train::Backend> Reference(const train::BackendOptions& options = {}) {
  return std::make_unique<train::ReferenceBackend>(options);
}

inline Formula ShippedFormula(const std::string& name) {
  return ShippedActivations().at(name).formula;
}

// The formulas of those shipped activations, each in its role. The MLP's is GELU unless one is for
// it.
inline train::Blueprint ShippedFormulas(const std::vector<std::string>& names) {
  Formula mlp = ShippedFormula("gelu");
  std::vector<RoleFormula> others;
  for (const std::string& name : names) {
    const Activation& activation = ShippedActivations().at(name);
    if (activation.role == UELU_ROLE_MLP) {
      mlp = activation.formula;
    } else {
      others.push_back({activation.role, activation.formula});
    }
  }
  return {mlp, others};
}

// Between Differentiate and Step.
inline at::Tensor GradientOf(const train::LayerLearner& learner, const train::WeightSpec& spec) {
  at::Tensor sum = View(learner.state().weights, spec).clone().zero_();
  for (const at::Tensor& gradient : learner.state().gradients) sum += View(gradient, spec);
  return sum.cpu();
}

}  // namespace uelu::testing

#endif  // UELU_TESTS_SDK_TRAIN_LEARNERS_HPP_
