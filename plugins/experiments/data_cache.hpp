// Keeps the latest dataset in memory, for the next run of the same process.
#ifndef UELU_PLUGINS_EXPERIMENTS_DATA_CACHE_HPP_
#define UELU_PLUGINS_EXPERIMENTS_DATA_CACHE_HPP_

#include <filesystem>
#include <memory>
#include <string>
#include <uelu/host.hpp>
#include <uelu/request.hpp>
#include <vector>

#include "plugins/experiments/data/stamp.hpp"
#include "sdk/base/status.hpp"

namespace uelu::experiments {

// The cache's key: the data settings, and a stamp of the files that they name, so that an edit to
// one of those files reloads the data.
struct DataSource {
  std::vector<Value> settings;
  std::string stamp;

  DataSource() = default;
  DataSource(const std::vector<Setting>& declared, const Request& request) {
    std::vector<std::filesystem::path> paths;
    settings.push_back(Value::Path("data_dir", request.data_dir));
    for (const Setting& setting : declared) {
      const Value& value = settings.emplace_back(*request.settings.Find(setting.name()));
      if (value.type == UELU_TYPE_PATH) paths.emplace_back(value.text);
    }
    stamp = data::StampOf(paths).digest;
  }

  bool operator==(const DataSource&) const = default;
};

// Images and text share this one entry, so that a process never holds two datasets.
inline std::pair<DataSource, std::shared_ptr<const void>> latest_dataset;

// Returns the cached dataset, or calls `load` if its source has changed. `declared` are the
// settings that `load` reads. Throws if `load` fails.
template <typename Data>
std::shared_ptr<const Data> LoadCached(absl::StatusOr<Data> (*load)(const Request&, const Host&),
                                       const std::vector<Setting>& declared, const Request& request,
                                       const Host& host) {
  if (DataSource source(declared, request); source != latest_dataset.first) {
    latest_dataset = {};
    latest_dataset = {std::move(source), std::make_shared<Data>(OrThrow(load(request, host)))};
  }
  return std::static_pointer_cast<const Data>(latest_dataset.second);
}

}  // namespace uelu::experiments

#endif  // UELU_PLUGINS_EXPERIMENTS_DATA_CACHE_HPP_
