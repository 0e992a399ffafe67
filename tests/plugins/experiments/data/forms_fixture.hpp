// Reading a corpus as a test's string, with blocks of every awkward size.
#ifndef UELU_TESTS_PLUGINS_EXPERIMENTS_DATA_FORMS_FIXTURE_HPP_
#define UELU_TESTS_PLUGINS_EXPERIMENTS_DATA_FORMS_FIXTURE_HPP_

#include <deque>
#include <string>

#include "plugins/experiments/data/text/forms.hpp"
#include "sdk/base/status.hpp"
#include "tests/plugins/experiments/data/data_folder.hpp"

namespace uelu::data {

struct Forms : DataFolder {
  // It also checks that the result is the same wherever the blocks end.
  absl::StatusOr<std::string> TextAt(const std::filesystem::path& path) {
    absl::StatusOr<std::string> text = ReadInBlocks(path, 1 << 16, recorder.notices);
    const std::deque<std::size_t> expected_starts = starts;
    for (const std::size_t block_bytes : {1, 2, 3, 7}) {
      std::vector<std::string> ignored;
      const absl::StatusOr<std::string> again = ReadInBlocks(path, block_bytes, ignored);
      EXPECT_EQ(again.status().code(), text.status().code()) << again.status();
      EXPECT_EQ(again.value_or(""), text.value_or("")) << path << " by " << block_bytes;
      EXPECT_EQ(starts, expected_starts) << path << " by " << block_bytes;
    }
    return text;
  }
  absl::StatusOr<std::string> TextOf(const std::string& name, const std::string& content) {
    return TextAt(scratch.Write(name, content));
  }

  absl::StatusOr<std::string> ReadInBlocks(const std::filesystem::path& path,
                                           std::size_t block_bytes,
                                           std::vector<std::string>& notices) {
    std::string text;
    Joiner joiner(layout, limit, [&text](std::string_view part) {
      text += part;
      return true;
    });
    const auto notice = [&notices](const std::string& message) { notices.push_back(message); };
    UELU_RETURN_IF_ERROR(ReadText(path, {column, notice, plain}, joiner, block_bytes));
    starts = joiner.TakeDocumentStarts();
    return text;
  }

  static auto Refused(const std::string& message) { return StatusIs(kInvalid, HasSubstr(message)); }

  std::string column;
  bool plain = false;
  Layout layout = Layout::kByContent;
  std::int64_t limit = 0;
  std::deque<std::size_t> starts;  // of the last text's documents after the first
};

}  // namespace uelu::data

#endif  // UELU_TESTS_PLUGINS_EXPERIMENTS_DATA_FORMS_FIXTURE_HPP_
