#include "plugins/experiments/data_cache.hpp"

#include <gtest/gtest.h>

#include <chrono>

#include "tests/support/places.hpp"
#include "tests/support/recording_host.hpp"

namespace uelu::experiments {
namespace {

absl::StatusOr<int> CountLoads(const Request& /*request*/, const Host& /*host*/) {
  static int loads = 0;
  return ++loads;
}

TEST(DataCache, LoadsAgainOnlyIfADataSettingOrItsFilesHaveChanged) {
  const testing::ScratchDir dir;
  const testing::RecordingHost recording;
  const std::filesystem::path file = dir.Write("corpus/part/a.txt", "a");
  const std::vector<Setting> declared = {Setting::Path("text", dir / "corpus", ""),
                                         Setting::Number("fraction", 0.9, "")};
  Request request{.settings = Settings::Defaults(declared)};
  const auto load = [&] { return *LoadCached(CountLoads, declared, request, recording.host()); };
  const int first = load();

  request.seed = 2;
  request.settings.Set(Value::Number("lr", 1));
  EXPECT_EQ(load(), first);
  request.settings.Set(Value::Number("fraction", 0.8));
  EXPECT_EQ(load(), first + 1);
  std::filesystem::last_write_time(
      file, std::filesystem::last_write_time(file) + std::chrono::seconds(1));
  EXPECT_EQ(load(), first + 2);
  EXPECT_EQ(load(), first + 2);
}

}  // namespace
}  // namespace uelu::experiments
