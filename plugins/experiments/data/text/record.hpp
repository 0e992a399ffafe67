// A table's row or a JSON record, in the one shape that CSV, JSON and Parquet are all read into.
#ifndef UELU_PLUGINS_EXPERIMENTS_DATA_TEXT_RECORD_HPP_
#define UELU_PLUGINS_EXPERIMENTS_DATA_TEXT_RECORD_HPP_

#include <absl/status/statusor.h>
#include <absl/strings/ascii.h>
#include <absl/strings/match.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace uelu::data {

struct Field {
  enum class Kind : std::uint8_t {
    kNull,
    kString,
    kCell,    // of a CSV file, which does not say whether it is a string or a number
    kChat,    // a list of turns; `text` has what they say, with a line end between them
    kList,    // any other list; `text` has its strings, which are read only on request
    kBinary,  // bytes that are not UTF-8
    kOther,   // `text` spells it if it is a number or a boolean
  };
  enum class Depth : std::uint8_t {
    kRecord,  // the record is a bare string or list, and this is all of it
    kField,
    kNested,  // within another field, with a name such as "meta.title"
  };

  std::string_view name;
  Kind kind = Kind::kOther;
  std::string_view text{};
  Depth depth = Depth::kField;
};

using Record = std::span<const Field>;
using ColumnNames = std::vector<std::string>;

// Returns whether to go on. The record is valid only during the call.
using RecordVisitor = std::function<absl::StatusOr<bool>(Record)>;

// Visits a file's records from the first, and prefixes any error of the visitor's with the file and
// line or row. If the file has any of the wanted columns, the others' values may be left out.
using RecordScan = std::function<absl::Status(const ColumnNames& wanted, const RecordVisitor&)>;

// The keys of a chat's turn: who speaks, and what they say, in the order that it is read.
inline constexpr std::array<std::string_view, 2> kSpeakerKeys = {"role", "from"};
inline constexpr std::array<std::string_view, 7> kSpeechKeys = {
    "reasoning_content", "reasoning", "thinking", "content", "value", "text", "message"};

inline bool IsSameName(std::string_view a, std::string_view b) {
  return absl::EqualsIgnoreCase(absl::StripAsciiWhitespace(a), absl::StripAsciiWhitespace(b));
}

inline bool IsAmong(std::string_view name, const auto& names) {
  return std::ranges::any_of(names, [name](const auto& other) { return IsSameName(name, other); });
}

// The shortest spelling that reads back as the same number.
std::string SpellingOf(auto number) {
  std::array<char, 32> digits{};
  return {digits.data(), std::to_chars(digits.begin(), digits.end(), number).ptr};
}

// Appends `line` on a new line, unless it is empty. Chat turns and columns are joined this way.
inline void AppendLine(std::string_view line, std::string& text) {
  if (!line.empty() && !text.empty()) text += '\n';
  text += line;
}

}  // namespace uelu::data

#endif  // UELU_PLUGINS_EXPERIMENTS_DATA_TEXT_RECORD_HPP_
