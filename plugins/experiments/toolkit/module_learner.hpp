// The learner for a model that is an ordinary torch::nn::Module.
#ifndef UELU_PLUGINS_EXPERIMENTS_TOOLKIT_MODULE_LEARNER_HPP_
#define UELU_PLUGINS_EXPERIMENTS_TOOLKIT_MODULE_LEARNER_HPP_

#include <map>
#include <uelu/toolkit.hpp>
#include <utility>
#include <vector>

#include "sdk/train/learners/learner.hpp"

namespace uelu::train {

// The module's parameters become views of the learner's flat weights. Its initial weights and its
// dropout come from LibTorch's generator, which is seeded from the run's seed and the step.
class ModuleLearner final : public Learner, private toolkit::Context {
 public:
  ModuleLearner(const toolkit::NetworkMaker& make, const Request& request, std::int64_t outputs,
                std::unique_ptr<Backend> backend, const Recipe& recipe);

  void Restart() override;
  // The file also has the module's buffers, such as BatchNorm's running statistics.
  weights::File ExportModel() const override;
  absl::Status ImportModel(const weights::File& file) override;

 private:
  const Settings& settings() const override { return settings_; }
  std::int64_t outputs() const override { return outputs_; }
  bool gated() const override { return IsGated(UELU_ROLE_MLP); }
  toolkit::Activation MakeActivation(std::int64_t channels, std::int64_t dim) override {
    return MakeFormula(UELU_ROLE_MLP, channels, dim);
  }
  bool IsGated(const std::string& role) const override { return blueprint_.IsGated(role); }
  toolkit::Activation MakeFormula(const std::string& role, std::int64_t channels,
                                  std::int64_t dim) override;
  void SetHiddenMatrices(const Tensor& parameter, std::int64_t count) override;

  void AdoptParameters();
  Score ScorePart(const Pass& pass, const Batch& part, double gradient_scale) override;

  Settings settings_;
  std::int64_t outputs_;
  toolkit::Network network_;
  std::map<std::string, int> sites_by_role_;
  toolkit::Activation on_logits_{nullptr};  // empty if there is none, or the model applies it
  std::vector<std::pair<Tensor, std::int64_t>> hidden_matrices_;  // as the model has set them
  std::map<std::string, Tensor> buffers_;  // and the parameters that are frozen
  weights::File first_model_;
  const Pass* pass_ = nullptr;  // while the network runs
};

}  // namespace uelu::train

#endif  // UELU_PLUGINS_EXPERIMENTS_TOOLKIT_MODULE_LEARNER_HPP_
