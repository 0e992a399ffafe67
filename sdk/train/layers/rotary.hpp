// Rotary position embeddings (RoPE), which rotate each query and key by angles that grow with
// position.
#ifndef UELU_SDK_TRAIN_LAYERS_ROTARY_HPP_
#define UELU_SDK_TRAIN_LAYERS_ROTARY_HPP_

#include <compare>
#include <cstdint>
#include <vector>

namespace uelu::train {

// A head's values i and i + size / 2 are a pair, which rotates by 1 / base^(2 i / size) radians
// from each position to the next.
struct Rotary {
  double base = 0;  // 0 for no rotary positions

  // RoPE scaling, for a model whose context was extended from `first_context` positions: the
  // frequencies are divided by `slowdown`. As in Llama 3, a pair that makes at least `many_turns`
  // full turns in the original context keeps its frequency, and one that makes between `few_turns`
  // and `many_turns` is interpolated.
  double slowdown = 1;
  double first_context = 0;
  double few_turns = 1;
  double many_turns = 2;

  // A row for each position, with its angles' cosines and then their sines.
  std::vector<float> Table(std::int64_t positions, std::int64_t size) const;

  auto operator<=>(const Rotary&) const = default;
};

}  // namespace uelu::train

#endif  // UELU_SDK_TRAIN_LAYERS_ROTARY_HPP_
