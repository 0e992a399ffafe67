// What layers ask of a back end. A layer holds its weights and sizes, and no arithmetic.
//
// Every result takes part in autograd, so a model may put any LibTorch operation between layers.
//
// In mixed precision, every back end rounds at the same places. All arithmetic is float32, and a
// gradient has the type of its tensor.
//   - Weights and their gradients, embeddings, the residual stream and the loss are float32.
//   - A linear layer rounds its input, weight and bias to bf16, and its output is bf16. So is a
//     norm's. A gated MLP's two first layers count as one.
//   - An activation's output, and dropout's, have the type of their input. The logits are widened
//     for their formula, since rounding would undo the small changes that a soft cap makes.
//   - Attention rounds the factors of its products: the normed and rotated queries and keys, the
//     weights after dropout, and the gradient of q k'. Its scores are not rounded.
#ifndef UELU_SDK_TRAIN_LAYERS_OPERATIONS_HPP_
#define UELU_SDK_TRAIN_LAYERS_OPERATIONS_HPP_

#include <cstdint>

#include "sdk/train/layers/dropout_mask.hpp"
#include "sdk/train/layers/pass.hpp"
#include "sdk/train/learners/score.hpp"

namespace uelu::train {

struct ActivationLayer;
struct Attention;
struct Embedding;
struct LayerNorm;
struct Linear;
struct Mlp;

// The cross-entropy of a model's head, where the backward pass begins.
struct Loss {
  const Linear& head;
  double label_smoothing = 0;
  // The backward pass adds the gradient of `gradient_scale` times the summed loss to each weight's
  // gradient. If it is 0, there is no backward pass.
  double gradient_scale = 0;
  const ActivationLayer* on_logits = nullptr;  // the run's `logits` formula, if it has one
};

struct NormedSum {
  Tensor sum;
  Tensor normed;
};

class LayerOperations {
 public:
  virtual ~LayerOperations() = default;

  virtual Tensor Apply(const Pass& pass, const ActivationLayer& layer, const Tensor& z,
                       const Tensor& u) const = 0;
  virtual Tensor Apply(const Pass& pass, const Embedding& layer, const Tensor& ids) const = 0;
  virtual Tensor Apply(const Pass& pass, const Linear& layer, const Tensor& x) const = 0;
  virtual Tensor Apply(const Pass& pass, const Mlp& layer, const Tensor& x) const = 0;

  // Returns x + y, or x if `y` is undefined, and its norm. `transposed` swaps the norm's last two
  // dimensions. A back end may fuse all of this, even where `y` is a transposed view.
  virtual NormedSum AddAndNorm(const Pass& pass, const LayerNorm& layer, const Tensor& x,
                               const Tensor& y, bool transposed) const = 0;

  // Attention, without its input and output projections. `packed` has each position's query, key
  // and value, and may be overwritten. Only the first `queries` positions get an output.
  virtual Tensor Attend(const Pass& pass, const Attention& layer, const Tensor& packed,
                        std::int64_t queries) const = 0;

  virtual Tensor Drop(const DropoutMask& mask, const Tensor& x) const = 0;

  // Applies the head and the cross-entropy, and runs the model's backward pass if `loss` asks for
  // it.
  virtual Score ScoreFeatures(const Pass& pass, const Loss& loss, const Tensor& features,
                              const Tensor& targets) const = 0;
};

}  // namespace uelu::train

#endif  // UELU_SDK_TRAIN_LAYERS_OPERATIONS_HPP_
