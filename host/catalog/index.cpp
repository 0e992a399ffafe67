#include "host/catalog/index.hpp"

#include <absl/strings/str_cat.h>
#include <sys/stat.h>

#include <map>
#include <nlohmann/json.hpp>
#include <string>

#include "host/catalog/probe.hpp"
#include "host/worker/library_json.hpp"
#include "sdk/base/files.hpp"
#include "sdk/base/installation.hpp"

namespace uelu::host {
namespace {

namespace fs = std::filesystem;

using Index = std::map<std::string, Library>;  // by IndexKey

fs::path IndexFile(const fs::path& folder) { return folder / "index.cbor"; }

// The time is in whole seconds, which is all that installing and tar keep.
std::string IndexKey(const fs::path& library) {
  struct stat status{};
  stat(library.c_str(), &status);
  return absl::StrCat(Version(), " ", library.filename().string(), " ", status.st_size, " ",
                      status.st_mtime);
}

// The folder's index. It is empty if the file is missing or damaged, and the libraries are then
// probed.
Index ReadIndex(const fs::path& folder) try {
  return Json::from_cbor(ReadFile(IndexFile(folder)).value_or("")).get<Index>();
} catch (const std::exception&) {
  return {};
}

}  // namespace

absl::Status WriteIndex(const fs::path& folder, const std::vector<fs::path>& files) {
  const std::vector<absl::StatusOr<Library>> libraries = ProbeLibraries(files);
  Index index;
  for (std::size_t i = 0; i < files.size(); ++i) {
    if (libraries[i].ok()) index[IndexKey(files[i])] = *libraries[i];
  }
  std::string bytes;
  Json::to_cbor(index, bytes);
  return WriteFile(IndexFile(folder), bytes);
}

std::vector<absl::StatusOr<Library>> DescribeLibraries(const std::vector<fs::path>& files) {
  std::map<fs::path, Index> indexes;
  std::vector<absl::StatusOr<Library>> libraries(files.size());
  std::vector<fs::path> unlisted;
  for (std::size_t i = 0; i < files.size(); ++i) {
    const fs::path folder = files[i].parent_path();
    if (!indexes.contains(folder)) indexes[folder] = ReadIndex(folder);
    if (auto entry = indexes[folder].extract(IndexKey(files[i]))) {
      libraries[i] = std::move(entry.mapped());
    } else {
      unlisted.push_back(files[i]);
    }
  }
  std::vector<absl::StatusOr<Library>> probed = ProbeLibraries(unlisted);
  auto next = probed.begin();
  for (absl::StatusOr<Library>& library : libraries) {
    if (!library.ok()) library = std::move(*next++);
  }
  return libraries;
}

}  // namespace uelu::host
