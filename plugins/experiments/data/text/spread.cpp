#include "plugins/experiments/data/text/spread.hpp"

#include <algorithm>
#include <array>
#include <memory>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "sdk/base/status.hpp"
#include "sdk/base/unicode.hpp"
#include "sdk/train/layers/random.hpp"

namespace uelu::data {
namespace {

// The sizes of the pieces that a text is cut into, in bytes. They are set by the smaller held-out
// text, which must have several pieces.
struct PieceSizes {
  static constexpr std::size_t kMostPieces = 1 << 23;  // each takes memory

  PieceSizes(std::size_t held_out, std::size_t whole)
      : least(std::max(std::clamp<std::size_t>(held_out / 4, 16, 256), whole / kMostPieces)),
        usual(std::max(least, held_out / 64)),
        most(std::max(2 * least, held_out / 2)) {}

  std::size_t least;  // shorter documents and paragraphs stay with the next ones
  std::size_t usual;  // where the text has no documents or paragraphs
  std::size_t most;
};

// Finds the places of one kind of boundary in order, and reads the text only once to do so.
class BoundaryFinder {
 public:
  BoundaryFinder(const TextSource& text, std::string_view boundary)
      : text_(text), boundary_(boundary) {}

  // The end of the first boundary that starts at `from` or later, or npos. `from` must not fall.
  absl::StatusOr<std::size_t> EndOfNext(std::size_t from) {
    constexpr std::size_t kBlockBytes = 1 << 16;
    for (searched_ = std::max(searched_, from); searched_ + boundary_.size() <= text_.size;) {
      if (searched_ + boundary_.size() > block_start_ + block_.size()) {
        block_start_ = searched_;
        UELU_ASSIGN_OR_RETURN(block_, text_.read(block_start_, kBlockBytes));
      }
      const std::size_t found = block_.find(boundary_, searched_ - block_start_);
      searched_ = block_start_ + std::min(found, block_.size() + 1 - boundary_.size());
      if (found != std::string::npos) return searched_ + boundary_.size();
    }
    return std::string::npos;
  }

 private:
  const TextSource& text_;
  std::string_view boundary_;
  std::size_t searched_ = 0;  // no boundary starts between the last `from` and here
  std::size_t block_start_ = 0;
  std::string block_;
};

class PieceCutter {
 public:
  PieceCutter(const Corpus& corpus, const PieceSizes& sizes)
      : text_(corpus.train),
        documents_(corpus.document_starts),
        sizes_(sizes),
        boundaries_{{{{text_, "\n\n"}, sizes.least},
                     {{text_, "\n"}, sizes.usual},
                     {{text_, " "}, sizes.usual}}} {}

  // The end of the piece that begins at `start`, at the strongest boundary within reach.
  absl::StatusOr<std::size_t> EndOfPiece(std::size_t start) {
    const auto next = std::ranges::lower_bound(documents_, start + sizes_.least);
    const std::size_t document_start = next == documents_.begin() ? 0 : *std::prev(next);
    const std::size_t document_end = next == documents_.end() ? text_.size : *next;
    if (document_end - document_start <= sizes_.most) return document_end;

    for (auto& [finder, size] : boundaries_) {
      UELU_ASSIGN_OR_RETURN(const std::size_t end, finder.EndOfNext(start + size));
      if (end <= std::min(document_end, start + sizes_.most)) return end;
    }
    const std::size_t end = std::min(document_end, start + sizes_.usual);
    UELU_ASSIGN_OR_RETURN(const std::string after, text_.read(end, 3));
    return end + (std::ranges::find_if_not(after, IsContinuationByte) - after.begin());
  }

 private:
  const TextSource& text_;
  const std::deque<std::size_t>& documents_;
  PieceSizes sizes_;
  std::array<std::pair<BoundaryFinder, std::size_t>, 3>
      boundaries_;  // and the least piece for each
};

enum class Use : std::uint8_t { kTrain, kValidation, kTest };

// The pieces that have that use, as one text. Piece i lies between cuts i and i + 1.
TextSource Gather(const TextSource& whole, const std::deque<std::size_t>& cuts,
                  std::span<const Use> uses, Use use) {
  // A run of neighbouring pieces, by where it ends in each text.
  struct Run {
    std::size_t end_in_whole;
    std::size_t end;
  };
  const auto runs = std::make_shared<std::deque<Run>>();
  std::size_t size = 0;
  for (std::size_t i = 0; i < uses.size(); ++i) {
    if (uses[i] != use) continue;
    size += cuts[i + 1] - cuts[i];
    if (i + 1 == uses.size() || uses[i + 1] != use) runs->push_back({cuts[i + 1], size});
  }
  return {size,
          [whole, runs](std::size_t offset, std::size_t count) -> absl::StatusOr<std::string> {
            std::string text;
            for (auto run = std::ranges::upper_bound(*runs, offset, {}, &Run::end);
                 run != runs->end() && text.size() < count; ++run) {
              const std::size_t left = run->end - offset - text.size();
              UELU_ASSIGN_OR_RETURN(
                  const std::string part,
                  whole.read(run->end_in_whole - left, std::min(left, count - text.size())));
              text += part;
            }
            return text;
          }};
}

}  // namespace

absl::Status HoldOutAllThrough(double validation_share, double test_share, Corpus& corpus) {
  if (validation_share == 0 && test_share == 0) return absl::OkStatus();
  const TextSource whole = corpus.train;
  const auto bytes = static_cast<double>(whole.size);
  const double smaller =
      std::min(validation_share > 0 ? validation_share : 1, test_share > 0 ? test_share : 1);
  PieceCutter cutter(corpus, {static_cast<std::size_t>(smaller * bytes), whole.size});
  std::deque<std::size_t> cuts = {0};
  while (cuts.back() < whole.size) {
    UELU_ASSIGN_OR_RETURN(const std::size_t end, cutter.EndOfPiece(cuts.back()));
    cuts.push_back(end);
  }
  corpus.document_starts = {};

  // Pieces are drawn at random, since every n-th one could fall in step with a pattern of the text.
  const std::vector<std::int64_t> order =
      train::Random(0)["split"].Permutation(std::ssize(cuts) - 1);
  std::vector<Use> uses(order.size(), Use::kTrain);
  const auto hold_out = [&](double share, Use use) {
    double lacking = share * bytes;
    for (const std::int64_t piece : order) {
      const auto size = static_cast<double>(cuts[piece + 1] - cuts[piece]);
      if (uses[piece] != Use::kTrain || size > 2 * lacking) continue;
      uses[piece] = use;
      lacking -= size;
    }
    return Gather(whole, cuts, uses, use);
  };
  if (test_share > 0) corpus.test = hold_out(test_share, Use::kTest);
  if (validation_share > 0) corpus.validation = hold_out(validation_share, Use::kValidation);
  corpus.train = Gather(whole, cuts, uses, Use::kTrain);
  return absl::OkStatus();
}

}  // namespace uelu::data
