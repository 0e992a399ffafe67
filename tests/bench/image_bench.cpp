// What it costs a run to load its images.
#include <absl/strings/str_cat.h>
#include <benchmark/benchmark.h>
#include <png.h>

#include <algorithm>
#include <cstdlib>
#include <functional>
#include <random>
#include <string>
#include <vector>

#include "plugins/experiments/data/images.hpp"
#include "tests/bench/peak_memory.hpp"
#include "tests/support/places.hpp"
#include "tests/support/recording_host.hpp"

namespace uelu::data {
namespace {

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

std::string NoisePng(std::mt19937& random) {
  png_image image{};
  image.version = PNG_IMAGE_VERSION;
  image.width = image.height = 32;
  image.format = PNG_FORMAT_RGB;
  std::vector<png_byte> pixels(PNG_IMAGE_SIZE(image));
  std::ranges::generate(pixels, std::ref(random));
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
  std::string bytes(size, '\0');
  png_image_write_to_memory(&image, bytes.data(), &size, 0, pixels.data(), 0, nullptr);
  return bytes.substr(0, size);
}

void LoadImageFolder(benchmark::State& state, bool cached) {
  const testing::ScratchDir scratch;
  std::mt19937 random(1);
  for (int i = 0; i < 50'000; ++i) {
    scratch.Write(absl::StrCat("images/", i % 100, "/", i, ".png"), NoisePng(random));
  }
  Request request{.settings = Settings::Defaults(ImageDataSettings()),
                  .data_dir = scratch / "data"};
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
BENCHMARK_CAPTURE(LoadImageFolder, first, false)->Iterations(1)->Unit(benchmark::kSecond);
BENCHMARK_CAPTURE(LoadImageFolder, cached, true)->Iterations(5)->Unit(benchmark::kSecond);

}  // namespace
}  // namespace uelu::data

BENCHMARK_MAIN();
