// What a tokenizer does to a text before it merges bytes.
#ifndef UELU_PLUGINS_EXPERIMENTS_DATA_BPE_PIECES_HPP_
#define UELU_PLUGINS_EXPERIMENTS_DATA_BPE_PIECES_HPP_

#include <absl/functional/function_ref.h>
#include <absl/status/status.h>

#include <string_view>

#include "plugins/experiments/data/bpe/bpe.hpp"
#include "plugins/experiments/data/bpe/words.hpp"

namespace uelu::data {

// Visits the added tokens of `text` and the pieces between them, in order, until a visit fails.
absl::Status ForEachPiece(const Bpe& bpe, std::string_view text,
                          absl::FunctionRef<void(TokenId)> visit_added, PieceVisitor visit);

}  // namespace uelu::data

#endif  // UELU_PLUGINS_EXPERIMENTS_DATA_BPE_PIECES_HPP_
