// The fields of a JSON record, with a chat's turns made into text.
#ifndef UELU_PLUGINS_EXPERIMENTS_DATA_TEXT_JSON_FIELDS_HPP_
#define UELU_PLUGINS_EXPERIMENTS_DATA_TEXT_JSON_FIELDS_HPP_

#include <absl/status/statusor.h>

#include <boost/json/value.hpp>
#include <deque>
#include <string>
#include <string_view>
#include <vector>

#include "plugins/experiments/data/text/record.hpp"

namespace uelu::data {

// Whether the value is one turn of a chat, such as {"role": "user", "content": "Hello"}.
bool IsTurn(const boost::json::value& value);

// Converts JSON values to Records. A result is valid until the next call, and only while the JSON
// value lives.
class JsonFields {
 public:
  // `record` is an object, a string, a list of turns or null.
  absl::StatusOr<Record> Of(const boost::json::value& record);
  // A record of one field.
  Record OfField(std::string_view name, const boost::json::value& value);

 private:
  void Add(std::string_view name, const boost::json::value& value, Field::Depth depth);

  std::vector<Field> fields_;
  std::deque<std::string> made_;  // names and texts that are not in the value as they stand
};

}  // namespace uelu::data

#endif  // UELU_PLUGINS_EXPERIMENTS_DATA_TEXT_JSON_FIELDS_HPP_
