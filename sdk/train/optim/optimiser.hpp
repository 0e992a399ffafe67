// An optimiser updates some groups of a model's weights, and owns the state that it needs for them.
//
// A new one needs only a subclass in LibTorch operations: every back end can then run it beside the
// others, and checkpoints save its state. A back end may have a fused kernel for one, as for AdamW.
#ifndef UELU_SDK_TRAIN_OPTIM_OPTIMISER_HPP_
#define UELU_SDK_TRAIN_OPTIM_OPTIMISER_HPP_

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "sdk/train/layers/pass.hpp"

namespace uelu::train {

struct ParameterGroup {
  std::vector<WeightSpec> weights;
  double weight_decay = 0;
};

// A group for the weights that decay, and a group for the rest.
std::vector<ParameterGroup> GroupByDecay(const std::vector<WeightSpec>& weights,
                                         double weight_decay);

class Optimiser {
 public:
  virtual ~Optimiser() = default;

  // The scalars that depend on the learning rate or on `step`, which counts from 1. Update gets
  // them in a tensor, because a replayed CUDA graph keeps its arguments, and sees only changes in
  // memory.
  virtual std::vector<double> Coefficients(double learning_rate, std::int64_t step) const = 0;

  // Multiplies its weights' gradients by the scalar `clip`, updates the weights, and zeroes those
  // gradients. `weights` and `gradient` are flat.
  void Step(const Tensor& weights, const Tensor& gradient, const Tensor& clip,
            const Tensor& coefficients);

  std::vector<WeightSpec> weights() const;  // of all its groups

  const std::vector<ParameterGroup> groups;
  // Flat tensors that start as zeros. Each key ends in a slash, and a checkpoint stores each
  // weight's part of a tensor under the key followed by the weight's name.
  std::map<std::string, Tensor> state;

 protected:
  Optimiser(std::vector<ParameterGroup> its_groups, const std::vector<std::string>& state_keys);

  virtual void Update(const Tensor& weights, const Tensor& gradient,
                      const Tensor& coefficients) = 0;

  // The ranges [first, end) that its weights occupy in a flat tensor, with adjacent ones merged. An
  // elementwise operation can take a whole range at once.
  std::map<std::int64_t, std::int64_t> runs_;
};

// Each of a model's weights is in exactly one group of one of these.
using Optimisers = std::vector<std::shared_ptr<Optimiser>>;
using OptimisersMaker = std::function<Optimisers(const Blueprint&, double weight_decay)>;

}  // namespace uelu::train

#endif  // UELU_SDK_TRAIN_OPTIM_OPTIMISER_HPP_
