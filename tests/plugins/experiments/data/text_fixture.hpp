// A request for a language experiment's data.
#ifndef UELU_TESTS_PLUGINS_EXPERIMENTS_DATA_TEXT_FIXTURE_HPP_
#define UELU_TESTS_PLUGINS_EXPERIMENTS_DATA_TEXT_FIXTURE_HPP_

#include <chrono>

#include "plugins/experiments/data/text/corpus.hpp"
#include "plugins/experiments/data/tokens.hpp"
#include "tests/plugins/experiments/data/data_folder.hpp"

namespace uelu::data {

using ::testing::SizeIs;

inline std::string Whole(const TextSource& text) { return text.read(0, text.size).value(); }

// Makes the files old enough for what is learned of them to be kept.
inline void Backdate(const std::filesystem::path& folder) {
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder))
    std::filesystem::last_write_time(entry, entry.last_write_time() - std::chrono::hours(1));
}

struct Text : DataFolder {
  Text() { request.settings = Settings::Defaults(TokenDataSettings()); }

  void UseDataset(const std::string& name) { request.settings.Set(Value::Text("dataset", name)); }
  void UseEncoding(const std::string& name) { request.settings.Set(Value::Path("encoding", name)); }
  void UseFile(const std::string& name, const std::string& content,
               const std::string& setting = "train_text_file") {
    request.settings.Set(Value::Path(setting, scratch.Write(name, content)));
  }
  void UseSplit(const std::string& name) { request.settings.Set(Value::Text("split", name)); }
  absl::StatusOr<Corpus> Read() { return ReadCorpus(request, recorder.host()); }
  absl::StatusOr<TokenData> Load() { return LoadTokens(request, recorder.host()); }

  absl::StatusOr<std::string> TextOf(const std::string& name, const std::string& content) {
    UseFile(name, content);
    const auto corpus = Read();
    if (!corpus.ok()) return corpus.status();
    return Whole(corpus->train);
  }
};

}  // namespace uelu::data

#endif  // UELU_TESTS_PLUGINS_EXPERIMENTS_DATA_TEXT_FIXTURE_HPP_
