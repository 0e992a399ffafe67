// Finding the text that a language experiment's settings ask for.
#ifndef UELU_PLUGINS_EXPERIMENTS_DATA_TEXT_CORPUS_HPP_
#define UELU_PLUGINS_EXPERIMENTS_DATA_TEXT_CORPUS_HPP_

#include <absl/status/statusor.h>

#include <cstdint>
#include <optional>
#include <string>
#include <uelu/host.hpp>
#include <uelu/request.hpp>
#include <vector>

#include "plugins/experiments/data/catalog.hpp"

namespace uelu::data {

struct Corpus {
  std::string train;
  std::optional<std::string> validation;  // if there is none, a part of `train` is used
  std::string description;
  std::uint32_t flags = 0;                    // UELU_DATASET_*
  std::optional<std::string> test{};          // from test_text_file
  std::string name{};                         // of the dataset or the file; empty if synthetic
  std::deque<std::size_t> document_starts{};  // in `train`, of each document after the first
};

// The user's own files, the synthetic text or a dataset of the catalog.
absl::StatusOr<Corpus> ReadCorpus(const Request& request, const Host& host);

absl::StatusOr<Corpus> ReadDataset(const TextDataset& dataset, const Request& request,
                                   const Host& host);

}  // namespace uelu::data

#endif  // UELU_PLUGINS_EXPERIMENTS_DATA_TEXT_CORPUS_HPP_
