// What it costs a run to write and read a checkpoint.
#include <benchmark/benchmark.h>

#include <string>

#include "sdk/weights/weights.hpp"
#include "tests/support/places.hpp"

namespace uelu::data {
namespace {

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
