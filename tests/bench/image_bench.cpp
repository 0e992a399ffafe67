// What it costs a run to load its images.
#include <absl/strings/str_cat.h>
#include <benchmark/benchmark.h>

#include <chrono>
#include <cstdlib>
#include <fstream>
#include <opencv2/core.hpp>
#include <opencv2/imgcodecs.hpp>
#include <string>
#include <vector>

#include "plugins/experiments/data/images.hpp"
#include "tests/bench/peak_memory.hpp"
#include "tests/support/places.hpp"
#include "tests/support/recording_host.hpp"

namespace uelu::data {
namespace {

namespace fs = std::filesystem;

void LoadCifar100(benchmark::State& state) {
  const char* data_dir = std::getenv("UELU_DATA_DIR");
  if (data_dir == nullptr) return state.SkipWithMessage("UELU_DATA_DIR is not set");
  const Request request{.settings = Settings::Defaults(ImageDataSettings()), .data_dir = data_dir};
  const testing::RecordingHost recorder;
  for ([[maybe_unused]] auto iteration : state) {
    benchmark::DoNotOptimize(LoadImages(request, recorder.host()).value().train.labels.size());
  }
  RecordPeakMemory(state);
}
BENCHMARK(LoadCifar100)->Unit(benchmark::kMillisecond);

std::vector<std::uint8_t> NoisePng() {
  cv::Mat pixels(32, 32, CV_8UC3);
  cv::randu(pixels, 0, 256);
  std::vector<std::uint8_t> bytes;
  cv::imencode(".png", pixels, bytes);
  return bytes;
}

// The argument is the number of threads.
void LoadImageFolder(benchmark::State& state, bool cached) {
  const testing::ScratchDir scratch;
  for (int i = 0; i < 50'000; ++i) {
    const fs::path file = scratch / absl::StrCat("images/", i % 100, "/", i, ".png");
    fs::create_directories(file.parent_path());
    const std::vector<std::uint8_t> bytes = NoisePng();
    std::ofstream(file, std::ios::binary) << std::string(bytes.begin(), bytes.end());
    // The cache keeps nothing of files that were written a moment ago.
    fs::last_write_time(file, fs::file_time_type::clock::now() - std::chrono::hours(1));
  }
  Request request{.settings = Settings::Defaults(ImageDataSettings()),
                  .data_dir = scratch / "data",
                  .threads = state.range(0)};
  request.settings.Set(Value::Text("dataset", "folder"));
  request.settings.Set(Value::Path("image_dir", scratch / "images"));
  const testing::RecordingHost recorder;
  const auto load = [&] {
    return LoadImages(request, recorder.host()).value().train.labels.size();
  };
  if (cached) load();
  for ([[maybe_unused]] auto iteration : state) benchmark::DoNotOptimize(load());
  RecordPeakMemory(state);
}
BENCHMARK_CAPTURE(LoadImageFolder, first, false)
    ->Arg(1)
    ->Arg(2)
    ->MeasureProcessCPUTime()
    ->Iterations(1)
    ->Unit(benchmark::kSecond);
BENCHMARK_CAPTURE(LoadImageFolder, cached, true)->Arg(1)->Iterations(5)->Unit(benchmark::kSecond);

}  // namespace
}  // namespace uelu::data

BENCHMARK_MAIN();
