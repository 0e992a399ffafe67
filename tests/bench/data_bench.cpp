// The tokenizer's speed and growth, and what it costs a run to load its data and checkpoints.
// Peak memory is the process's, so choose one benchmark with --benchmark_filter to read it.
#include <absl/strings/str_cat.h>
#include <benchmark/benchmark.h>
#include <png.h>
#include <sys/resource.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <functional>
#include <random>
#include <string>
#include <vector>

#include "plugins/experiments/data/bpe/bpe.hpp"
#include "plugins/experiments/data/images.hpp"
#include "sdk/weights/weights.hpp"
#include "tests/support/places.hpp"
#include "tests/support/recording_host.hpp"

namespace uelu::data {
namespace {

// Zipf's distribution over a million words: more distinct words than English text of the same size
// has.
std::string ZipfText(std::size_t bytes) {
  constexpr std::string_view kLetters = "eeeeettttaaaooiinnsshhrrdlcumwfgypbvk";
  std::mt19937 random(1);
  std::uniform_real_distribution<double> exponent(0, 6);
  std::string text;
  text.reserve(bytes + 32);
  while (text.size() < bytes) {
    const double magnitude = exponent(random);
    std::minstd_rand spelling(static_cast<unsigned>(std::pow(10, magnitude)));
    for (int i = 0; i < 1 + static_cast<int>(1.5 * magnitude); ++i) {
      text += kLetters[spelling() % kLetters.size()];
    }
    text += random() % 12 == 0 ? ".\n" : " ";
  }
  return text;
}

void RecordPeakMemory(benchmark::State& state) {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  state.counters["peak_MB"] = static_cast<double>(usage.ru_maxrss) * 1024 / 1e6;
}

void TrainAndEncodeMegabytes(benchmark::State& state) {
  const std::string text = ZipfText(state.range(0) * 1'000'000);
  for ([[maybe_unused]] auto iteration : state) {
    benchmark::DoNotOptimize(Encode(TrainBpe(text, 8000).value(), text).value().size());
  }
  RecordPeakMemory(state);
}
BENCHMARK(TrainAndEncodeMegabytes)->Arg(5)->Arg(50)->Unit(benchmark::kSecond);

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

void WriteAndReadCheckpoint(benchmark::State& state) {
  weights::File file;
  for (int i = 0; i < 170; ++i) {
    file.arrays[std::to_string(i)] = {weights::Type::kF32, {250'000}, std::string(1'000'000, 'x')};
  }
  const testing::ScratchDir scratch;
  for ([[maybe_unused]] auto iteration : state) {
    if (!weights::Write(scratch / "170MB", file).ok() || !weights::Read(scratch / "170MB").ok()) {
      state.SkipWithError("the checkpoint did not come back");
    }
  }
}
BENCHMARK(WriteAndReadCheckpoint)->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace uelu::data

BENCHMARK_MAIN();
