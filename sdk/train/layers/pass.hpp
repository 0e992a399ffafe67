// What layers need to know during one pass over some samples.
#ifndef UELU_SDK_TRAIN_LAYERS_PASS_HPP_
#define UELU_SDK_TRAIN_LAYERS_PASS_HPP_

#include <ATen/core/Tensor.h>

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "sdk/train/layers/blueprint.hpp"
#include "sdk/train/layers/random.hpp"

namespace uelu::train {

using at::Tensor;

class LayerOperations;

// One weight's view into a flat tensor that has the blueprint's layout.
inline Tensor View(const Tensor& flat, const WeightSpec& spec) {
  return flat.narrow(0, spec.offset, spec.count).view(spec.shape);
}

// For each channel, the inputs at which the transition region begins and ends.
struct RegionEdges {
  std::vector<float> closed_below;
  std::vector<float> open_above;
};

// How many of an activation's inputs fall in each bin and region.
struct InputCounts {
  // Equal bins over [-kReach, kReach), and one on each side for the rest. A NaN is in the first.
  static constexpr int kReach = 5;
  static constexpr int kBinsPerUnit = 8;
  static constexpr int kBins = 2 * kReach * kBinsPerUnit + 2;

  std::int64_t all = 0;
  std::int64_t closed = 0;
  std::int64_t open = 0;
  std::array<std::int64_t, kBins> bins{};

  void operator+=(const InputCounts& other) {
    all += other.all;
    closed += other.closed;
    open += other.open;
    for (int bin = 0; bin < kBins; ++bin) bins[bin] += other.bins[bin];
  }
};

// The activation at one site, for some samples. The last dimension is the channels.
struct Observation {
  std::size_t site;
  Tensor z;
  Tensor u;           // undefined unless the formula is gated
  Tensor upstream{};  // the gradient of its output; undefined in the forward pass
  // Counts z on its device, which saves copying it to the CPU. Empty if the back end cannot.
  std::function<InputCounts(const RegionEdges&)> count{};
};

// Called at each site in the forward pass, and again in a backward pass, possibly from several
// threads at once. An empty one observes nothing. A Learner converts the tensors to float32 for the
// observer that it is given.
using Observer = std::function<void(const Observation&)>;

struct Pass {
  const Tensor& operator[](Weight weight) const {
    return weights[static_cast<std::size_t>(weight)];
  }
  // Undefined if there is no such weight.
  Tensor operator[](std::optional<Weight> weight) const {
    return weight ? (*this)[*weight] : Tensor();
  }
  const Site& site(std::size_t index) const { return blueprint.sites()[index]; }

  const Blueprint& blueprint;
  const LayerOperations& operations;
  std::span<const Tensor> weights;  // autograd's leaves, with this replica's gradients
  // For each slot, the present values of its formula's parameters. A trainable parameter's entry is
  // not used, since its value comes from its weight.
  std::span<const std::vector<double>> parameters;
  const Observer& observer;
  std::optional<Random> dropout{};  // empty in evaluation
  std::int64_t first_sample = 0;    // within the batch
};

}  // namespace uelu::train

#endif  // UELU_SDK_TRAIN_LAYERS_PASS_HPP_
