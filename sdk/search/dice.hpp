// Random choices that are the same with every standard library. The distributions of <random> are
// not, so this does without them.
#ifndef UELU_SDK_SEARCH_DICE_HPP_
#define UELU_SDK_SEARCH_DICE_HPP_

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <random>

namespace uelu::search {

// Compilers differ in the order in which they evaluate a call's arguments and an operator's
// operands. So in any one call or operator, at most one argument may draw from the dice.
class Dice {
 public:
  Dice(std::uint64_t seed, std::uint64_t stream) {
    std::seed_seq words{seed, seed >> 32, stream, stream >> 32};
    engine_.seed(words);
  }

  std::size_t Below(std::size_t count) { return engine_() % count; }
  bool OneIn(std::size_t count) { return Below(count) == 0; }
  // From 0 up to 1.
  double Uniform() { return static_cast<double>(engine_() >> 11) * 0x1p-53; }

  // One of the items, of which there is at least one.
  auto Pick(const auto& items) { return items[Below(std::size(items))]; }

  // The same, with chances in proportion to each item's `weight`.
  const auto& PickByWeight(const auto& items) {
    double total = 0;
    for (const auto& item : items) total += item.weight;
    double left = Uniform() * total;
    std::size_t index = 0;
    while (index + 1 < std::size(items) && left >= items[index].weight)
      left -= items[index++].weight;
    return items[index];
  }

 private:
  std::mt19937_64 engine_;
};

}  // namespace uelu::search

#endif  // UELU_SDK_SEARCH_DICE_HPP_
