// Making one text of a corpus's documents or lines.
#ifndef UELU_PLUGINS_EXPERIMENTS_DATA_TEXT_JOINER_HPP_
#define UELU_PLUGINS_EXPERIMENTS_DATA_TEXT_JOINER_HPP_

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace uelu::data {

enum class Layout : std::uint8_t {
  kByContent,  // WikiText if it opens as WikiText does, else documents
  kDocuments,  // joined with "\n\n"
  kWikiText,   // the lines that are not blank, each ending in "\n", joined with another "\n"
};

bool IsBlank(std::string_view text);

class Joiner {
 public:
  // Takes the first `limit` documents, or all if that is 0. WikiText's lines have no limit.
  Joiner(Layout layout, std::int64_t limit) : layout_(layout), limit_(limit) {}

  void Add(std::string_view piece);
  // As Add, without a copy if `document` is the first.
  void AddWhole(std::string document);

  bool full() const { return limit_ > 0 && layout_ != Layout::kWikiText && pieces_ >= limit_; }
  Layout layout() const { return layout_; }
  std::int64_t limit() const { return limit_; }
  std::int64_t pieces() const { return pieces_; }
  // The offset in the text of each document, or WikiText article, after the first.
  const std::vector<std::size_t>& document_starts() const { return document_starts_; }
  std::string TakeText() && { return std::move(text_); }

 private:
  Layout layout_;
  std::int64_t limit_;
  std::int64_t pieces_ = 0;
  std::string text_;
  std::vector<std::size_t> document_starts_;
};

}  // namespace uelu::data

#endif  // UELU_PLUGINS_EXPERIMENTS_DATA_TEXT_JOINER_HPP_
