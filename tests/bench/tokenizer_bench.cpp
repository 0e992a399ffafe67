// The tokenizer's speed and growth. Peak memory is the process's, so choose one benchmark with
// --benchmark_filter to read it. tokenizer/run.sh races the whole command against Hugging Face.
#include <benchmark/benchmark.h>

#include <algorithm>
#include <cmath>
#include <random>
#include <string>

#include "plugins/experiments/data/bpe/bpe.hpp"
#include "tests/bench/peak_memory.hpp"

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

// `text` over and over, without the memory for it.
TextSource Repeated(const std::string& text, std::size_t size) {
  return {size, [&text, size](std::size_t offset, std::size_t count) {
            const std::size_t end = std::min(offset + count, size);
            std::string part;
            for (std::size_t at = offset; at < end; at = offset + part.size())
              part.append(text, at % text.size(), end - at);
            return part;
          }};
}

// The arguments are the megabytes and the threads.
void TrainMegabytes(benchmark::State& state) {
  const std::string text = ZipfText(state.range(0) * 1'000'000);
  for ([[maybe_unused]] auto iteration : state)
    benchmark::DoNotOptimize(TrainBpe(TextSource::Of(text), 8000, state.range(1)).value());
  RecordPeakMemory(state);
}
BENCHMARK(TrainMegabytes)
    ->Args({5, 1})
    ->Args({50, 1})
    ->Args({50, 2})
    ->MeasureProcessCPUTime()
    ->UseRealTime()
    ->Unit(benchmark::kSecond);

// The text repeats after 50 MB, which has more distinct words than a thread's cache holds.
void EncodeMegabytes(benchmark::State& state) {
  const std::string text = ZipfText(50'000'000);
  const Bpe bpe = TrainBpe(Repeated(text, 1'000'000), 8000, 1).value();
  const TextSource source = Repeated(text, state.range(0) * 1'000'000);
  const auto drop = [](std::span<const TokenId>) { return absl::OkStatus(); };
  for ([[maybe_unused]] auto iteration : state) {
    if (!Encode(bpe, source, state.range(1), drop).ok()) state.SkipWithError("encoding failed");
  }
  state.SetBytesProcessed(state.iterations() * source.size);
  RecordPeakMemory(state);
}
BENCHMARK(EncodeMegabytes)
    ->Args({50, 1})
    ->ArgsProduct({{200}, {1, 2, 64}})
    ->MeasureProcessCPUTime()
    ->UseRealTime()
    ->Unit(benchmark::kSecond);

}  // namespace
}  // namespace uelu::data

BENCHMARK_MAIN();
