// The tokenizer's speed and growth, and what it costs a run to load its data and checkpoints.
// Peak memory is the process's, so choose one benchmark with --benchmark_filter to read it.
#include <benchmark/benchmark.h>
#include <sys/resource.h>

#include <cmath>
#include <cstdlib>
#include <random>
#include <string>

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
