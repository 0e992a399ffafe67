// The files that a finished run keeps, such as its weights.
#include <absl/strings/str_cat.h>

#include <system_error>

#include "host/store/migrate.hpp"
#include "host/store/scan.hpp"

namespace uelu::host {
std::vector<std::filesystem::path> PluginsFiles(const std::filesystem::path& run_dir) {
  std::vector<std::filesystem::path> paths;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(run_dir, ignored)) {
    const std::string name = entry.path().filename();
    if (!name.starts_with('.') && !name.starts_with("run.")) paths.push_back(entry.path());
  }
  return paths;
}

void RemovePluginsFiles(const std::filesystem::path& run_dir) {
  std::error_code ignored;
  for (const std::filesystem::path& path : PluginsFiles(run_dir))
    std::filesystem::remove_all(path, ignored);
}

std::map<std::string, std::int64_t> KeptFiles(const std::filesystem::path& run_dir) {
  std::map<std::string, std::int64_t> files;
  std::error_code ignored;
  for (const std::filesystem::path& path : PluginsFiles(run_dir)) {
    const std::string name = path.filename();
    if (!name.starts_with("resume-") && std::filesystem::is_regular_file(path, ignored))
      files[name] = static_cast<std::int64_t>(std::filesystem::file_size(path, ignored));
  }
  return files;
}

std::string FaultOfKeptFiles(const std::filesystem::path& run_dir, const RunRecord& record) {
  if (!record.experiment.KeepsWeights()) return "";
  if (record.files.empty()) return FaultOfUnlistedWeights(run_dir, record);
  const std::map<std::string, std::int64_t> now = KeptFiles(run_dir);
  for (const auto& [name, size] : record.files) {
    if (!now.contains(name)) return name + " is missing";
    if (now.at(name) != size)
      return absl::StrCat(name, " has ", now.at(name), " bytes in place of ", size);
  }
  return "";
}

}  // namespace uelu::host
