// A request with an empty data folder, which is offline until it is given a loopback server.
#ifndef UELU_TESTS_PLUGINS_EXPERIMENTS_DATA_DATA_FOLDER_HPP_
#define UELU_TESTS_PLUGINS_EXPERIMENTS_DATA_DATA_FOLDER_HPP_

#include <gmock/gmock.h>

#include <set>
#include <string>
#include <uelu/request.hpp>

#include "plugins/experiments/data/catalog.hpp"
#include "sdk/base/digest.hpp"
#include "sdk/base/files.hpp"
#include "tests/plugins/experiments/data/loopback_server.hpp"
#include "tests/support/places.hpp"
#include "tests/support/recording_host.hpp"
#include "tests/support/status_matchers.hpp"

namespace uelu::data {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using testing::IsOk;
using testing::IsOkAndHolds;
using testing::LoopbackServer;
using testing::StatusIs;

inline constexpr auto kInvalid = absl::StatusCode::kInvalidArgument;
inline constexpr auto kNotFound = absl::StatusCode::kNotFound;

inline std::filesystem::path Fixture(const std::string& name) {
  return testing::SourceDir() / "tests/plugins/experiments/data/fixtures" / name;
}

struct DataFolder : ::testing::Test {
  DataFolder() { request.data_dir = scratch.path(); }

  void GoOnline(const LoopbackServer& mirror) {
    request.offline = false;
    request.mirror = mirror.url();
  }

  // Makes `content` the official file.
  static RemoteFile Publish(const std::string& folder, const std::string& name,
                            const std::string& content) {
    return {folder, name, "http://origin.invalid/", std::ssize(content), Sha256Of(content)};
  }

  // Those that are not hidden, from the data folder down.
  std::set<std::string> Files() const {
    std::set<std::string> files;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(scratch.path())) {
      if (entry.is_directory() || entry.path().filename().string().starts_with('.')) continue;
      files.insert(entry.path().lexically_relative(scratch.path()));
    }
    return files;
  }

  testing::ScratchDir scratch;
  testing::RecordingHost recorder;
  Request request;
};

}  // namespace uelu::data

#endif  // UELU_TESTS_PLUGINS_EXPERIMENTS_DATA_DATA_FOLDER_HPP_
