// The built-in datasets: where to download their official files, and those files' checksums.
#ifndef UELU_PLUGINS_EXPERIMENTS_DATA_CATALOG_HPP_
#define UELU_PLUGINS_EXPERIMENTS_DATA_CATALOG_HPP_

#include <cstdint>
#include <string>
#include <vector>

#include "plugins/experiments/data/text/joiner.hpp"

namespace uelu::data {

struct RemoteFile {
  std::string folder;  // within the data folder
  std::string name;
  std::string base_url;  // ends in a slash; the name follows
  std::int64_t bytes = 0;
  std::string sha256;
};

struct TextSplit {
  std::vector<RemoteFile> shards;     // none if the dataset has no such split
  std::vector<std::string> patterns;  // other names that users' copies have, the best first
  std::string text_sha256{};          // of the joined text, so that any file format can be checked
};

struct TextDataset {
  std::string name;
  std::string title;
  Layout layout;
  TextSplit train;
  TextSplit validation;
};

const RemoteFile& CifarArchive();
const std::vector<TextDataset>& TextDatasets();

}  // namespace uelu::data

#endif  // UELU_PLUGINS_EXPERIMENTS_DATA_CATALOG_HPP_
