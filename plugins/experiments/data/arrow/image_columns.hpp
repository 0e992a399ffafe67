// Reading the images and labels of a Parquet file. This code is in the library that needs Arrow.
#ifndef UELU_PLUGINS_EXPERIMENTS_DATA_ARROW_IMAGE_COLUMNS_HPP_
#define UELU_PLUGINS_EXPERIMENTS_DATA_ARROW_IMAGE_COLUMNS_HPP_

#include <absl/status/statusor.h>

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "plugins/experiments/data/lazy_library.hpp"

namespace uelu::data {

// A file's columns, by their names. Those of images and labels have one value in each row.
struct ImageColumns {
  std::vector<std::string> images;  // of bytes, or of structs with the field "bytes"
  std::vector<std::string> labels;  // of integers, booleans or strings
  std::vector<std::string> others;  // such as lists, or floating-point numbers
  std::string huggingface;          // the JSON that `datasets` keeps in the metadata, if any
};

// Receives one row's value: its bytes, a number as decimal text, or nothing for a null.
using CellVisitor = std::function<absl::Status(std::optional<std::string_view>)>;

// The errors that these return name the file.
struct ImageColumnReaders {
  absl::StatusOr<ImageColumns> (*list_columns)(const std::filesystem::path& file);
  absl::Status (*visit_cells)(const std::filesystem::path& file, const std::string& column,
                              const CellVisitor& visit);
};

// What that library exports.
extern "C" const ImageColumnReaders kUeluImageColumnReaders;

inline const ImageColumnReaders& OpenImageColumnReaders() {
  return ExportOf<ImageColumnReaders>("libuelu_arrow.so", "kUeluImageColumnReaders");
}

}  // namespace uelu::data

#endif  // UELU_PLUGINS_EXPERIMENTS_DATA_ARROW_IMAGE_COLUMNS_HPP_
