#include "plugins/experiments/data/text/spread.hpp"

#include <algorithm>
#include <array>
#include <string_view>
#include <utility>

#include "sdk/train/layers/random.hpp"

namespace uelu::data {
namespace {

// The sizes of the pieces that a text is cut into, in bytes. They are set by the smaller held-out
// text, which must have several pieces.
struct PieceSizes {
  explicit PieceSizes(std::size_t held_out)
      : least(std::clamp<std::size_t>(held_out / 4, 16, 256)),
        usual(std::max(least, held_out / 64)),
        most(std::max(2 * least, held_out / 2)) {}

  std::size_t least;  // shorter documents and paragraphs stay with the next ones
  std::size_t usual;  // where the text has no documents or paragraphs
  std::size_t most;
};

// The end of the piece that begins at `start`, at the strongest boundary within reach.
std::size_t EndOfPiece(const Corpus& corpus, std::size_t start, const PieceSizes& sizes) {
  const std::string_view text = corpus.train;
  const std::deque<std::size_t>& documents = corpus.document_starts;
  const auto next = std::ranges::lower_bound(documents, start + sizes.least);
  const std::size_t document_start = next == documents.begin() ? 0 : *std::prev(next);
  const std::size_t document_end = next == documents.end() ? text.size() : *next;
  if (document_end - document_start <= sizes.most) return document_end;

  const std::string_view reach = text.substr(0, std::min(document_end, start + sizes.most));
  for (const auto& [boundary, size] : std::array<std::pair<std::string_view, std::size_t>, 3>{
           {{"\n\n", sizes.least}, {"\n", sizes.usual}, {" ", sizes.usual}}}) {
    const std::size_t found = reach.find(boundary, start + size);
    if (found != std::string_view::npos) return found + boundary.size();
  }
  std::size_t end = std::min(document_end, start + sizes.usual);
  const auto continues_character = [&] {
    return (static_cast<unsigned char>(text[end]) & 0xC0) == 0x80;
  };
  while (end < text.size() && continues_character()) ++end;
  return end;
}

}  // namespace

void HoldOutAllThrough(double validation_share, double test_share, Corpus& corpus) {
  if (validation_share == 0 && test_share == 0) return;
  const auto bytes = static_cast<double>(corpus.train.size());
  const double smaller =
      std::min(validation_share > 0 ? validation_share : 1, test_share > 0 ? test_share : 1);
  const PieceSizes sizes(static_cast<std::size_t>(smaller * bytes));
  std::vector<std::string_view> pieces;
  for (std::size_t start = 0; start < corpus.train.size(); start += pieces.back().size())
    pieces.push_back(
        std::string_view(corpus.train).substr(start, EndOfPiece(corpus, start, sizes) - start));

  // Pieces are drawn at random, since every n-th one could fall in step with a pattern of the text.
  const auto count = std::ssize(pieces);
  const std::vector<std::int64_t> order = train::Random(0)["split"].Permutation(count);

  std::string training;
  training.reserve(corpus.train.size());
  std::vector<std::string*> destinations(count, &training);
  for (const auto& [share, text] :
       {std::pair{test_share, &corpus.test}, {validation_share, &corpus.validation}}) {
    if (share == 0) continue;
    std::string* held_out = &text->emplace();
    double lacking = share * bytes;
    for (const std::int64_t piece : order) {
      const auto size = static_cast<double>(pieces[piece].size());
      if (destinations[piece] != &training || size > 2 * lacking) continue;
      destinations[piece] = held_out;
      lacking -= size;
    }
  }
  for (std::int64_t i = 0; i < count; ++i) destinations[i]->append(pieces[i]);
  corpus.train = std::move(training);
  corpus.document_starts.clear();
}

}  // namespace uelu::data
