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

// Statistics of one column's values, gathered in a pass over the records.
class ColumnValues {
 public:
  explicit ColumnValues(std::string_view name) : name_(name) {}

  // `repeated` says that the field's text also occurs within the record's chat.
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
  // Whether the column holds a few repeated labels, or is not prose and has a name such as "id".
  bool IsMetadata() const;
  // Whether the column could be the text: it is not mostly ids, dates, URLs, numbers or labels.
  bool CouldBeText() const;
  // A weaker test, for when no column passes CouldBeText. Up to 90% of the values may look like
  // ids, as many SMILES strings do. If the column is the only one (`alone`), its values may also
  // repeat.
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
