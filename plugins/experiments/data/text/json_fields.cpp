#include "plugins/experiments/data/text/json_fields.hpp"

#include <boost/json/serialize.hpp>
#include <cmath>

#include "sdk/base/status.hpp"

namespace uelu::data {
namespace {

const boost::json::value* MemberAmong(const boost::json::value& value, const auto& keys) {
  if (!value.is_object()) return nullptr;
  for (const std::string_view key : keys) {
    if (const boost::json::value* member = value.get_object().if_contains(key)) return member;
  }
  return nullptr;
}

bool HasSpeaker(const boost::json::value& value) { return MemberAmong(value, kSpeakerKeys); }

// What a turn, its content or a part of that says. An image or a tool's call says nothing.
void AppendSpeech(const boost::json::value& value, std::string& text) {
  if (value.is_string()) {
    AppendLine(value.get_string(), text);
  } else if (value.is_array()) {
    for (const boost::json::value& part : value.get_array()) AppendSpeech(part, text);
  } else if (const boost::json::object* turn = value.if_object()) {
    const boost::json::value* last = nullptr;
    for (const std::string_view key : kSpeechKeys) {
      const boost::json::value* speech = turn->if_contains(key);
      // Some servers give the reasoning under two names.
      if (speech == nullptr || (last != nullptr && *speech == *last)) continue;
      AppendSpeech(*speech, text);
      last = speech;
    }
    // In OpenAssistant's trees, each turn holds those that follow it.
    if (const boost::json::value* replies = turn->if_contains("replies"))
      AppendSpeech(*replies, text);
  }
}

void AppendStrings(const boost::json::value& value, std::string& text) {
  if (value.is_string()) {
    AppendLine(value.get_string(), text);
  } else if (value.is_array()) {
    for (const boost::json::value& element : value.get_array()) AppendStrings(element, text);
  } else if (value.is_object()) {
    for (const auto& member : value.get_object()) AppendStrings(member.value(), text);
  }
}

bool IsChat(const boost::json::value& value) {
  return value.is_array() && std::ranges::all_of(value.get_array(), HasSpeaker) &&
         std::ranges::any_of(value.get_array(), IsTurn);
}

// pandas has NaN for a string that is missing.
bool IsMissing(const boost::json::value& value) {
  return value.is_null() || (value.is_double() && std::isnan(value.get_double())) ||
         (value.is_array() && value.get_array().empty());
}

}  // namespace

bool IsTurn(const boost::json::value& value) {
  return HasSpeaker(value) && MemberAmong(value, kSpeechKeys) != nullptr;
}

absl::StatusOr<Record> JsonFields::Of(const boost::json::value& record) {
  fields_.clear();
  made_.clear();
  if (record.is_object()) {
    for (const auto& member : record.get_object())
      Add(member.key(), member.value(), Field::Depth::kField);
  } else if (record.is_string() || IsChat(record) || IsMissing(record)) {
    Add("", record, Field::Depth::kRecord);
  } else {
    return Invalid(R"(not a record, which looks like {"text": "..."})");
  }
  return fields_;
}

Record JsonFields::OfField(std::string_view name, const boost::json::value& value) {
  fields_.clear();
  made_.clear();
  Add(name, value, Field::Depth::kField);
  return fields_;
}

void JsonFields::Add(std::string_view name, const boost::json::value& value, Field::Depth depth) {
  Field& field = fields_.emplace_back(Field{.name = name, .depth = depth});
  if (value.is_string()) {
    field.kind = Field::Kind::kString;
    field.text = value.get_string();
  } else if (IsMissing(value)) {
    field.kind = Field::Kind::kNull;
  } else if (value.is_array()) {
    field.kind = IsChat(value) ? Field::Kind::kChat : Field::Kind::kList;
    (field.kind == Field::Kind::kChat ? AppendSpeech : AppendStrings)(value, made_.emplace_back());
    field.text = made_.back();
  } else if (value.is_object()) {
    for (const auto& member : value.get_object()) {
      made_.push_back(absl::StrCat(name, ".", std::string_view(member.key())));
      Add(made_.back(), member.value(), Field::Depth::kNested);
    }
  } else {
    field.text = made_.emplace_back(value.is_double() ? SpellingOf(value.get_double())
                                                      : boost::json::serialize(value));
  }
}

}  // namespace uelu::data
