// Telling a column of text from one of ids, dates, URLs, numbers or labels.
#ifndef UELU_PLUGINS_EXPERIMENTS_DATA_TEXT_COLUMN_VALUES_HPP_
#define UELU_PLUGINS_EXPERIMENTS_DATA_TEXT_COLUMN_VALUES_HPP_

#include <cstdint>
#include <functional>
#include <set>
#include <string>
#include <string_view>

#include "plugins/experiments/data/text/record.hpp"

namespace uelu::data {

bool IsNumberOrDate(std::string_view value);

// Whether the field is a chat or a string that is not blank. A number in a CSV file is neither.
bool HoldsText(const Field& field);

// Whether the value has several words, or is in a script that needs no spaces, and is no date.
bool IsProse(std::string_view value);

// What a pass over the records has shown of one column.
class ColumnValues {
 public:
  explicit ColumnValues(std::string_view name) : name_(name) {}

  // `repeated` says that the record's chat has the field's text too.
  void Add(const Field& field, bool repeated);

  const std::string& name() const { return name_; }
  bool any_text() const { return any_text_; }
  bool all_null() const { return all_null_; }
  bool chat() const { return chat_; }
  bool list() const { return list_; }
  bool nested() const { return nested_; }
  std::int64_t bytes() const { return bytes_; }
  std::int64_t unrepeated_bytes() const { return unrepeated_bytes_; }

  bool IsMostlyProse() const { return 2 * prose_ > values_; }
  // Whether it is labels, or is named as ids, URLs and the like are.
  bool IsMetadata() const;
  // Whether it could be the text, since it is not ids, dates, URLs, numbers or labels.
  bool IsWording() const;
  // Whether it could be for want of any other. Many SMILES strings look like ids, but not all do,
  // and values that repeat are no labels if the column is `alone`.
  bool IsPartlyWording(bool alone) const;

 private:
  std::string name_;
  bool any_text_ = false;
  bool all_null_ = true;
  bool chat_ = false;
  bool list_ = false;
  bool nested_ = false;
  std::int64_t values_ = 0;  // that are not blank
  std::int64_t bytes_ = 0;
  std::int64_t unrepeated_bytes_ = 0;
  std::int64_t prose_ = 0;
  std::int64_t codes_ = 0;
  bool may_be_labels_ = true;
  std::set<std::string, std::less<>> labels_;
};

}  // namespace uelu::data

#endif  // UELU_PLUGINS_EXPERIMENTS_DATA_TEXT_COLUMN_VALUES_HPP_
