// Opening a Parquet file, for the readers of text and of images alike.
#ifndef UELU_PLUGINS_EXPERIMENTS_DATA_ARROW_OPEN_PARQUET_HPP_
#define UELU_PLUGINS_EXPERIMENTS_DATA_ARROW_OPEN_PARQUET_HPP_

#include <arrow/memory_pool.h>
#include <parquet/file_reader.h>

#include <filesystem>
#include <memory>

namespace uelu::data {

// Throws if the file is not whole Parquet. Its pages' checksums are verified as they are read.
inline std::unique_ptr<parquet::ParquetFileReader> OpenParquet(const std::filesystem::path& file) {
  parquet::ReaderProperties properties(arrow::system_memory_pool());
  properties.enable_buffered_stream();  // Else a whole column chunk is read for its first rows.
  properties.set_page_checksum_verification(true);
  return parquet::ParquetFileReader::OpenFile(file.string(), false, properties);
}

}  // namespace uelu::data

#endif  // UELU_PLUGINS_EXPERIMENTS_DATA_ARROW_OPEN_PARQUET_HPP_
