// A list of a user's images with their splits and classes, which is made before any is decoded.
#ifndef UELU_PLUGINS_EXPERIMENTS_DATA_IMAGES_LISTING_HPP_
#define UELU_PLUGINS_EXPERIMENTS_DATA_IMAGES_LISTING_HPP_

#include <absl/status/statusor.h>

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <uelu/setting.hpp>
#include <vector>

#include "plugins/experiments/data/images/folder_tree.hpp"

namespace uelu::data {

struct ImageEntry {
  std::size_t file;      // an index into ImageListing::files
  std::int64_t row = 0;  // of a Parquet file
};

using EntriesByLabel = std::map<std::int32_t, std::vector<ImageEntry>>;

struct ImageListing {
  std::vector<std::filesystem::path> files;
  std::string image_column;          // empty unless the files are Parquet
  std::vector<std::string> classes;  // their names, by label; each has training images
  EntriesByLabel train;
  EntriesByLabel test;  // empty if the data has no labelled test set
  std::vector<std::string> notices;
};

// The listing of a tree that has a folder for each class, perhaps within one for each split.
absl::StatusOr<ImageListing> ListClassFolders(const FolderTree& root, const Settings& settings);

// The listing of Hugging Face's Parquet files, which have a row for each image.
absl::StatusOr<ImageListing> ListParquetRows(const std::vector<std::filesystem::path>& files,
                                             const Settings& settings);

}  // namespace uelu::data

#endif  // UELU_PLUGINS_EXPERIMENTS_DATA_IMAGES_LISTING_HPP_
