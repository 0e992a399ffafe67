#include "sdk/train/layers/rotary.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace uelu::train {

std::vector<float> Rotary::Table(std::int64_t positions, std::int64_t size) const {
  std::vector<float> table(positions * size);
  for (std::int64_t i = 0; i < size / 2; ++i) {
    const double usual = std::pow(base, -2.0 * static_cast<double>(i) / static_cast<double>(size));
    const double turns = first_context * usual / (2 * std::numbers::pi);
    const double spared = std::clamp((turns - few_turns) / (many_turns - few_turns), 0.0, 1.0);
    const double rate = std::lerp(usual / slowdown, usual, spared);
    for (std::int64_t position = 0; position < positions; ++position) {
      const double angle = rate * static_cast<double>(position);
      table[position * size + i] = static_cast<float>(std::cos(angle));
      table[position * size + size / 2 + i] = static_cast<float>(std::sin(angle));
    }
  }
  return table;
}

}  // namespace uelu::train
