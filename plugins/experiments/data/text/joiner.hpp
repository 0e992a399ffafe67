// Making one text of a corpus's documents or lines.
#ifndef UELU_PLUGINS_EXPERIMENTS_DATA_TEXT_JOINER_HPP_
#define UELU_PLUGINS_EXPERIMENTS_DATA_TEXT_JOINER_HPP_

#include <cstdint>
#include <deque>
#include <functional>
#include <string>
#include <string_view>
#include <utility>

namespace uelu::data {

enum class Layout : std::uint8_t {
  kByContent,  // WikiText if it opens as WikiText does, else documents
  kDocuments,  // joined with "\n\n"
  kWikiText,   // the lines that are not blank, each ending in "\n", joined with another "\n"
};

bool IsBlank(std::string_view text);

class Joiner {
 public:
  // Receives the joined text a part at a time, and some parts are empty. It returns false to stop
  // the reading.
  using Sink = std::function<bool(std::string_view)>;

  // Takes the first `limit` documents, or all if that is 0. WikiText's lines have no limit.
  Joiner(Layout layout, std::int64_t limit, Sink sink)
      : layout_(layout), limit_(limit), sink_(std::move(sink)) {}

  void Add(std::string_view piece);
  // As Add, for a piece that may be too long to hold: its parts, and then its end.
  void AddPart(std::string_view part);
  void EndPiece();

  // Asks the sink whether to go on, by giving it an empty text. That lets it interrupt a long pass
  // over a file that adds nothing.
  bool SinkWantsMore();

  bool full() const {
    return stopped_ ||
           (limit_ > 0 && layout_ != Layout::kWikiText && pieces_ >= limit_ && !in_document_);
  }
  Layout layout() const { return layout_; }
  std::int64_t pieces() const { return pieces_; }
  // The offset in the text of each document, or WikiText article, after the first. A corpus may
  // have tens of millions, and a deque grows without a second copy.
  std::deque<std::size_t> TakeDocumentStarts() { return std::move(document_starts_); }

 private:
  void ChooseLayout();
  void AddToDocument(std::string_view part);
  void AddWikiTextLines(std::string_view lines);
  void Write(std::string_view text);

  Layout layout_;
  std::int64_t limit_;
  Sink sink_;
  bool stopped_ = false;
  std::int64_t pieces_ = 0;
  bool in_document_ = false;
  std::string held_;  // a piece's start until the layout is known, or an unfinished WikiText line
  std::size_t size_ = 0;
  std::string blank_opening_;  // held back until the layout is known, since WikiText drops it
  std::deque<std::size_t> document_starts_;
};

}  // namespace uelu::data

#endif  // UELU_PLUGINS_EXPERIMENTS_DATA_TEXT_JOINER_HPP_
