// When a group-sequential t-test looks at its pairs, and how strict each look is.
#ifndef UELU_SDK_STATISTICS_BOUNDARIES_HPP_
#define UELU_SDK_STATISTICS_BOUNDARIES_HPP_

#include <cstddef>
#include <vector>

namespace uelu::statistics {

inline constexpr std::size_t kMostSequentialSeeds = 200;

struct Look {
  std::size_t pairs = 0;
  double level = 0;  // the test stops if its two-sided p is under this
};

// The looks from `first` pairs to `most`, such as 3, 5, 8, 12, 16 and 20. If the differences are
// normal with a mean of 0, the test has stopped by n pairs with probability alpha * (n / most)^2.
// A look at one pair has a level of 0.
const std::vector<Look>& Looks(std::size_t first, std::size_t most, double alpha);

}  // namespace uelu::statistics

#endif  // UELU_SDK_STATISTICS_BOUNDARIES_HPP_
