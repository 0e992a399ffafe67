// The user's options for reading a corpus's files.
#ifndef UELU_PLUGINS_EXPERIMENTS_DATA_TEXT_OPTIONS_HPP_
#define UELU_PLUGINS_EXPERIMENTS_DATA_TEXT_OPTIONS_HPP_

#include <functional>
#include <string>

namespace uelu::data {

struct TextOptions {
  std::string column;  // the setting `text_column`
  // Tells the user what was taken from a file, and what was left out.
  std::function<void(const std::string&)> notice;
  bool plain = false;  // the setting `plain_text`
};

}  // namespace uelu::data

#endif  // UELU_PLUGINS_EXPERIMENTS_DATA_TEXT_OPTIONS_HPP_
