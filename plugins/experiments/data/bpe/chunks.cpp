#include "plugins/experiments/data/bpe/chunks.hpp"

#include <absl/strings/str_cat.h>
#include <unicode/normalizer2.h>
#include <unicode/uchar.h>

#include <algorithm>
#include <deque>
#include <future>
#include <limits>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "sdk/base/status.hpp"
#include "sdk/base/unicode.hpp"

namespace uelu::data {
namespace {

// Two chunks must agree on this many words on each side of where the second takes over. An overlap
// needs twice as many, since the words near its own ends may be split wrongly.
constexpr std::size_t kAgreedWords = 2;
constexpr std::size_t kLeastOverlapWords = 4 * kAgreedWords;

// Oniguruma, ICU and the merger count in ints.
constexpr std::size_t kLongestStretch = std::numeric_limits<int>::max();

// Drops the last run of whitespace and combining marks. What follows such a run can change how all
// of it is read, however long it is: an added token may strip it, and normalising may reorder it.
std::string_view WithoutOpenRun(std::string_view text) {
  UErrorCode error = U_ZERO_ERROR;
  const icu::Normalizer2* nfkc = icu::Normalizer2::getNFKCInstance(error);
  while (!text.empty()) {
    std::size_t last = text.size() - 1;
    while (IsContinuationByte(text[last])) --last;
    std::size_t position = last;
    const auto character = static_cast<UChar32>(NextCodePoint(text, position).value());
    if (!u_isUWhiteSpace(character) && nfkc->hasBoundaryBefore(character)) break;
    text = text.substr(0, last);
  }
  return text;
}

// The start of a chunk, which the previous chunk reads too. It is split into words on its own, and
// both chunks' words are checked against the result.
struct Overlap {
  std::size_t end;  // in the text
  // Its words as far as the last agreed one, with which the second chunk must start.
  std::string head;
  // Its words from the end of the one before the agreed ones, with which the first chunk must end.
  std::string tail;
  std::size_t head_left_out;  // the bytes of `head` that the first chunk keeps
  std::size_t tail_left_out;  // the bytes of `tail` that the second chunk keeps
};

// The result of processing one chunk, or several neighbouring chunks as one.
struct Stretch {
  std::size_t first;  // chunk
  bool start_agrees = true;
  bool end_agrees = true;
  InOrder finish{};  // only if both agree
};

// Does the work of any stretch of chunks, on any thread.
class ChunkReader {
 public:
  ChunkReader(const TextSource& text, ChunkSizes sizes, Splitter split, ChunkWork work)
      : text_(text),
        overlap_(sizes.overlap),
        chunk_(std::max(sizes.chunk, 2 * sizes.overlap)),
        split_(split),
        work_(work) {}

  // The last chunk takes the remainder too, so that an overlap always fits in it.
  std::size_t chunks() const { return std::max<std::size_t>(text_.size / chunk_, 1); }
  std::size_t StartOf(std::size_t chunk) const {
    return chunk < chunks() ? chunk * chunk_ : text_.size;
  }

  // For the chunks from `first` to just before `last`.
  absl::StatusOr<Stretch> Work(std::size_t first, std::size_t last, int worker) const {
    UELU_ASSIGN_OR_RETURN(const std::optional<Overlap> after, OverlapAt(last));
    if (!after) return Stretch{.first = first, .end_agrees = false};
    UELU_ASSIGN_OR_RETURN(const std::optional<Overlap> before, OverlapAt(first));
    if (!before) return Stretch{.first = first, .start_agrees = false};

    std::size_t start = StartOf(first);
    if (after->end - start > kLongestStretch) {
      return Invalid("the 2 GiB of text from byte ", start,
                     " have too few breaks between words to be tokenised; divide them into lines");
    }
    UELU_ASSIGN_OR_RETURN(const std::string text, ReadCharacters(start, after->end));
    UELU_ASSIGN_OR_RETURN(const std::string marked, SplitAndMark(text));
    const std::size_t left_out = before->head_left_out + after->tail_left_out;
    Stretch stretch{first, marked.starts_with(before->head),
                    marked.ends_with(after->tail) && left_out <= marked.size()};
    if (stretch.start_agrees && stretch.end_agrees) {
      stretch.finish =
          work_({std::string_view(marked).substr(before->head_left_out, marked.size() - left_out)},
                worker);
    }
    return stretch;
  }

 private:
  // The characters that start from `start` to just before `end`. Moves `start` to the first.
  absl::StatusOr<std::string> ReadCharacters(std::size_t& start, std::size_t end) const {
    constexpr std::size_t kMostContinuationBytes = 3;
    const std::size_t count = std::min(end + kMostContinuationBytes, text_.size) - start;
    UELU_ASSIGN_OR_RETURN(std::string bytes, text_.read(start, count));
    if (bytes.size() != count) {
      return absl::DataLossError(absl::StrCat("the text ends at byte ", start + bytes.size(),
                                              ", but had ", text_.size, " bytes"));
    }
    std::size_t skipped = 0;
    while (start > 0 && skipped < kMostContinuationBytes && IsContinuationByte(bytes[skipped]))
      ++skipped;
    std::size_t position = skipped;
    while (position < end - start) {
      if (static_cast<unsigned char>(bytes[position]) < 0x80) {
        ++position;
      } else if (!NextCodePoint(bytes, position)) {
        return Invalid("the text is not UTF-8 at byte ", start + position);
      }
    }
    start += skipped;
    bytes.erase(position).erase(0, skipped);
    return bytes;
  }

  // The text's words, marked as in Words.
  absl::StatusOr<std::string> SplitAndMark(std::string_view text) const {
    std::string marked;
    marked.reserve(text.size() + text.size() / 2);
    const auto add_token = [&marked](TokenId id) {
      marked += Words::kAdded;
      absl::StrAppend(&marked, id);
      marked += Words::kEnd;
    };
    const auto add_word = [&marked](std::string_view word) {
      marked.append(word) += Words::kEnd;
      return absl::OkStatus();
    };
    UELU_RETURN_IF_ERROR(split_(text, add_token, add_word));
    return marked;
  }

  // An overlap widens until it has enough words, and there is none if the whole chunk has too few.
  // At the text's own ends it is empty.
  absl::StatusOr<std::optional<Overlap>> OverlapAt(std::size_t chunk) const {
    if (chunk == 0 || chunk == chunks()) return Overlap{StartOf(chunk), "", "", 0, 0};
    for (std::size_t width = 2 * overlap_; width <= chunk_; width *= 2) {
      std::size_t start = StartOf(chunk);
      UELU_ASSIGN_OR_RETURN(const std::string read, ReadCharacters(start, start + width));
      const std::string_view text = WithoutOpenRun(read);
      if (text.size() < overlap_) continue;
      UELU_ASSIGN_OR_RETURN(const std::string marked, SplitAndMark(text));
      std::vector<std::size_t> starts = {0};  // of the words
      for (std::size_t i = 0; i < marked.size(); ++i) {
        if (marked[i] == Words::kEnd) starts.push_back(i + 1);
      }
      const std::size_t words = starts.size() - 1;
      if (words < kLeastOverlapWords) continue;
      const std::size_t middle = words / 2;
      return Overlap{.end = start + text.size(),
                     .head = marked.substr(0, starts[middle + kAgreedWords]),
                     .tail = marked.substr(starts[middle - kAgreedWords] - 1),
                     .head_left_out = starts[middle],
                     .tail_left_out = marked.size() - starts[middle]};
    }
    return std::nullopt;
  }

  const TextSource& text_;
  std::size_t overlap_;
  std::size_t chunk_;
  Splitter split_;
  ChunkWork work_;
};

// Hands out each chunk's result in order, while other threads work on the next chunks.
class ChunkQueue {
 public:
  ChunkQueue(const ChunkReader& reader, int threads, const Progress& progress)
      : reader_(reader), threads_(threads), progress_(progress) {
    for (int i = 0; i < threads; ++i) StartNext();
  }

  std::size_t taken() const { return taken_; }

  absl::StatusOr<Stretch> Take() {
    UELU_ASSIGN_OR_RETURN(Stretch stretch, running_.front().get());
    running_.pop_front();
    ++taken_;
    StartNext();
    UELU_RETURN_IF_ERROR(progress_(reader_.StartOf(taken_), reader_.StartOf(reader_.chunks())));
    return stretch;
  }

 private:
  // A chunk starts once the one `threads_` before it is taken, and so inherits that one's worker.
  void StartNext() {
    const std::size_t chunk = taken_ + running_.size();
    if (chunk == reader_.chunks()) return;
    running_.push_back(std::async(std::launch::async, &ChunkReader::Work, &reader_, chunk,
                                  chunk + 1, static_cast<int>(chunk % threads_)));
  }

  const ChunkReader& reader_;
  int threads_;
  const Progress& progress_;
  std::size_t taken_ = 0;
  std::deque<std::future<absl::StatusOr<Stretch>>> running_;  // destroying one waits for it
};

}  // namespace

absl::Status ForEachChunk(const TextSource& text, ChunkSizes sizes, int threads, Splitter split,
                          ChunkWork work, const Progress& progress) {
  if (text.size == 0) return absl::OkStatus();
  threads = ChunkThreads(threads);
  const ChunkReader reader(text, sizes, split, work);
  ChunkQueue queue(reader, threads, progress);
  std::optional<Stretch> previous;  // unfinished until the next one agrees with it
  while (queue.taken() < reader.chunks()) {
    UELU_ASSIGN_OR_RETURN(Stretch stretch, queue.Take());
    while (!stretch.start_agrees || !stretch.end_agrees) {
      if (!stretch.start_agrees && !previous) {
        return Invalid("the tokenizer's pattern looks too far ahead to split the text at byte ",
                       reader.StartOf(stretch.first), "; use a tokenizer with another pattern");
      }
      const std::size_t first =
          stretch.start_agrees ? stretch.first : std::exchange(previous, std::nullopt)->first;
      // The stretch grows geometrically, so the repeated work stays linear in the text's size.
      const std::size_t last =
          std::min(queue.taken() + 1 + (queue.taken() - first) / 4, reader.chunks());
      while (queue.taken() < last) UELU_RETURN_IF_ERROR(queue.Take().status());
      UELU_ASSIGN_OR_RETURN(stretch, reader.Work(first, last, threads));
    }
    if (previous) UELU_RETURN_IF_ERROR(previous->finish());
    previous = std::move(stretch);
  }
  return previous->finish();
}

}  // namespace uelu::data
