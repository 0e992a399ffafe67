// A search's race, for the reporters' tests.
#ifndef UELU_TESTS_PLUGINS_REPORTERS_MADE_UP_SEARCH_HPP_
#define UELU_TESTS_PLUGINS_REPORTERS_MADE_UP_SEARCH_HPP_

#include <cstddef>
#include <cstdint>
#include <string>
#include <uelu/search.hpp>
#include <vector>

namespace uelu::testing {

// A candidate with those scores, from the first rung. It computes max(z, slope * z).
SearchCandidate MadeUpCandidate(const std::string& name, const std::vector<double>& scores,
                                std::uint32_t flags = 0, double slope = 0.1);

// A finished race on three rungs, by `val_loss`, of which less is better. It numbers the runs.
SearchResults MadeUpRace(std::vector<SearchCandidate> candidates);

// A race of two rivals and `count` candidates with noisy scores, of which a few are terrible or
// diverge. The best quarter go on at each rung, and there are up to three finalists.
SearchResults MadeUpSearch(std::size_t count);

}  // namespace uelu::testing

#endif  // UELU_TESTS_PLUGINS_REPORTERS_MADE_UP_SEARCH_HPP_
