// Choosing the files of a folder that make up the corpus.
#ifndef UELU_PLUGINS_EXPERIMENTS_DATA_TEXT_FOLDER_HPP_
#define UELU_PLUGINS_EXPERIMENTS_DATA_TEXT_FOLDER_HPP_

#include <absl/status/statusor.h>

#include <filesystem>
#include <vector>

#include "plugins/experiments/data/text/options.hpp"

namespace uelu::data {

// The files in the folder and its subfolders that are not hidden, as relative paths, with part2
// before part10. Links to folders are followed, and a loop is an error.
absl::StatusOr<std::vector<std::filesystem::path>> VisibleFilesIn(
    const std::filesystem::path& folder);

// The same, without those that only describe the others, such as a README.
absl::StatusOr<std::vector<std::filesystem::path>> CorpusFilesIn(
    const std::filesystem::path& folder, const TextOptions& options);

}  // namespace uelu::data

#endif  // UELU_PLUGINS_EXPERIMENTS_DATA_TEXT_FOLDER_HPP_
