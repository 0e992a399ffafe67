// Proposing new formulas from those that lead a race.
#ifndef UELU_SDK_SEARCH_EVOLUTION_HPP_
#define UELU_SDK_SEARCH_EVOLUTION_HPP_

#include <cstddef>
#include <cstdint>

#include "sdk/search/race.hpp"

namespace uelu::search {

// The kinds of formula that evolution may make, and the seed of its random choices.
struct Forms {
  bool gated = false;
  bool trainable = true;
  std::uint64_t seed = 0;
};

// Adds `count` entrants to the race's field, none of them dropped, or fewer if it finds no more.
// They depend only on the arguments, so every host proposes the same ones.
void Evolve(const Forms& forms, std::size_t count, Race& race);

}  // namespace uelu::search

#endif  // UELU_SDK_SEARCH_EVOLUTION_HPP_
