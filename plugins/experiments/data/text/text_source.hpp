// A text that may be too large for memory.
#ifndef UELU_PLUGINS_EXPERIMENTS_DATA_TEXT_TEXT_SOURCE_HPP_
#define UELU_PLUGINS_EXPERIMENTS_DATA_TEXT_TEXT_SOURCE_HPP_

#include <absl/status/statusor.h>

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>

namespace uelu::data {

struct TextSource {
  // `text` must outlive the result.
  static TextSource Of(std::string_view text) {
    return {text.size(), [text](std::size_t offset, std::size_t count) {
              return std::string(text.substr(offset, count));
            }};
  }

  std::size_t size = 0;  // in bytes, of UTF-8
  // Gives `count` bytes from `offset`, or fewer if the text ends. Any thread may call it.
  std::function<absl::StatusOr<std::string>(std::size_t offset, std::size_t count)> read;
};

}  // namespace uelu::data

#endif  // UELU_PLUGINS_EXPERIMENTS_DATA_TEXT_TEXT_SOURCE_HPP_
