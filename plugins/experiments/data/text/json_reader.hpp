// Walking through JSON of any size, with one value in memory at a time.
#ifndef UELU_PLUGINS_EXPERIMENTS_DATA_TEXT_JSON_READER_HPP_
#define UELU_PLUGINS_EXPERIMENTS_DATA_TEXT_JSON_READER_HPP_

#include <absl/status/statusor.h>

#include <boost/json/monotonic_resource.hpp>
#include <boost/json/stream_parser.hpp>
#include <boost/json/value.hpp>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "plugins/experiments/data/text/contents.hpp"

namespace uelu::data {

// Accepts NaN, Infinity and -Infinity, as Python writes them. Errors start with "path:line:".
class JsonReader {
 public:
  // Reads one element or member, and returns whether to go on.
  using Step = std::function<absl::StatusOr<bool>()>;
  using MemberStep = std::function<absl::StatusOr<bool>(const std::string& key)>;

  explicit JsonReader(const Contents& contents);

  // The next character that is not whitespace, or '\0' at the end.
  char Peek();
  // The next value, which is valid until the next call.
  absl::StatusOr<const boost::json::value*> Read();
  // For the array or object that comes next. Each returns false if a step did.
  absl::StatusOr<bool> ForEachElement(const Step& step);
  absl::StatusOr<bool> ForEachMember(const MemberStep& step);
  // Moves past the next value, an element or member at a time.
  absl::Status Skip();
  absl::Status ExpectEnd();

  const TextCursor& text() const { return text_; }

 private:
  absl::StatusOr<bool> ForEachUntil(char close, const Step& step);
  absl::Status Unexpected(std::string_view expected);

  std::string path_;
  TextCursor text_;
  std::vector<unsigned char> buffer_;
  std::optional<boost::json::monotonic_resource> memory_;
  boost::json::stream_parser parser_;
  std::optional<boost::json::value> value_;
};

}  // namespace uelu::data

#endif  // UELU_PLUGINS_EXPERIMENTS_DATA_TEXT_JSON_READER_HPP_
