// Rotary positions, which turn the values of each query and key by angles that grow with position.
#ifndef UELU_SDK_TRAIN_LAYERS_ROTARY_HPP_
#define UELU_SDK_TRAIN_LAYERS_ROTARY_HPP_

#include <compare>
#include <cstdint>
#include <vector>

namespace uelu::train {

// A head's values i and i + size / 2 are a pair, which turns by 1 / base^(2 i / size) from each
// position to the next.
struct Rotary {
  double base = 0;  // 0 for no rotary positions

  // A model whose context was lengthened turns its pairs more slowly, by this factor. Llama 3
  // spares the fast pairs: one that makes `many_turns` or more within `first_context` positions
  // keeps its speed, and one between `few_turns` and that many is slowed in part.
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
