// Finding the text that a language experiment's settings ask for.
#ifndef UELU_PLUGINS_EXPERIMENTS_DATA_TEXT_CORPUS_HPP_
#define UELU_PLUGINS_EXPERIMENTS_DATA_TEXT_CORPUS_HPP_

#include <absl/status/statusor.h>

#include <array>
#include <cstdint>
#include <deque>
#include <filesystem>
#include <optional>
#include <string>
#include <uelu/host.hpp>
#include <uelu/request.hpp>
#include <vector>

#include "plugins/experiments/data/catalog.hpp"
#include "plugins/experiments/data/text/text_source.hpp"

namespace uelu::data {

struct Corpus {
  // The training, validation and test texts. A missing one is empty.
  std::array<TextSource, 3> Texts() const {
    return {train, validation.value_or(TextSource()), test.value_or(TextSource())};
  }

  TextSource train;
  std::optional<TextSource> validation;  // if there is none, a part of `train` is used
  std::string description;
  std::uint32_t flags = 0;                    // UELU_DATASET_*
  std::optional<TextSource> test{};           // from test_text_file
  std::string name{};                         // of the dataset or the file; empty if synthetic
  std::deque<std::size_t> document_starts{};  // in `train`, of each document after the first
  std::vector<std::string> notices{};         // those given while it was read
};

// The files and folders that ReadCorpus may read.
std::vector<std::filesystem::path> PathsOfCorpus(const Request& request);

// The name of train_text_file, without its folders.
std::string NameOfOwnCorpus(const Settings& settings);

// The user's own files, the synthetic text or a dataset of the catalog.
absl::StatusOr<Corpus> ReadCorpus(const Request& request, const Host& host);

absl::StatusOr<Corpus> ReadDataset(const TextDataset& dataset, const Request& request,
                                   const Host& host);

}  // namespace uelu::data

#endif  // UELU_PLUGINS_EXPERIMENTS_DATA_TEXT_CORPUS_HPP_
