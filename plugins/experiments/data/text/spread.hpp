// Holding out validation and test text from throughout a corpus, for split = "spread".
#ifndef UELU_PLUGINS_EXPERIMENTS_DATA_TEXT_SPREAD_HPP_
#define UELU_PLUGINS_EXPERIMENTS_DATA_TEXT_SPREAD_HPP_

#include "plugins/experiments/data/text/corpus.hpp"

namespace uelu::data {

// Moves about those shares of the training text's bytes to the validation and the test text. A
// share of 0 leaves that text as it is. Whole documents are moved or, where those are too long,
// paragraphs or runs of lines or words. The choice depends only on the corpus and the shares, and
// each text keeps the corpus's order.
absl::Status HoldOutAllThrough(double validation_share, double test_share, Corpus& corpus);

}  // namespace uelu::data

#endif  // UELU_PLUGINS_EXPERIMENTS_DATA_TEXT_SPREAD_HPP_
