// The tokenizer's speed and growth.
#include <benchmark/benchmark.h>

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

void TrainAndEncodeMegabytes(benchmark::State& state) {
  const std::string text = ZipfText(state.range(0) * 1'000'000);
  for ([[maybe_unused]] auto iteration : state) {
    benchmark::DoNotOptimize(Encode(TrainBpe(text, 8000).value(), text).value().size());
  }
  RecordPeakMemory(state);
}
BENCHMARK(TrainAndEncodeMegabytes)->Arg(5)->Arg(50)->Unit(benchmark::kSecond);

}  // namespace
}  // namespace uelu::data

BENCHMARK_MAIN();
