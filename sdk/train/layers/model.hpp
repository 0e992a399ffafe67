// A model: layers that turn inputs into features, and a linear head that turns those into logits.
#ifndef UELU_SDK_TRAIN_LAYERS_MODEL_HPP_
#define UELU_SDK_TRAIN_LAYERS_MODEL_HPP_

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "sdk/train/layers/linear.hpp"

namespace uelu::train {

// A model holds no tensors: its layers declare their weights in a blueprint, and get them from a
// pass. Samples must not affect each other, since a batch may be processed a few at a time.
class Model {
 public:
  virtual ~Model() = default;

  virtual Tensor Features(const Pass& pass, const Tensor& inputs) const = 0;
  virtual const Linear& head() const = 0;

  // The tokens or patches in a sample.
  virtual std::int64_t positions() const = 0;
};

using ModelMaker = std::function<std::unique_ptr<Model>(Blueprint&)>;

template <typename AModel, typename Shape>
ModelMaker MakerOf(const Shape& shape) {
  return [shape](Blueprint& blueprint) { return std::make_unique<AModel>(blueprint, shape); };
}

// The blocks that `make_block` makes for the names NAME.0, NAME.1 and so on.
auto Stack(const std::string& name, std::int64_t depth, const auto& make_block) {
  std::vector<decltype(make_block(name))> blocks;
  blocks.reserve(depth);
  for (std::int64_t i = 0; i < depth; ++i)
    blocks.push_back(make_block(name + "." + std::to_string(i)));
  return blocks;
}

}  // namespace uelu::train

#endif  // UELU_SDK_TRAIN_LAYERS_MODEL_HPP_
