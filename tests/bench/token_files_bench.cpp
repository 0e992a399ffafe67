// What the size of a folder of token shards costs: the time to fingerprint it, the time until a run
// has taken a step, and the memory of a longer run. It writes up to 10 GB under TMPDIR.
#include <absl/strings/str_cat.h>
#include <benchmark/benchmark.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <fstream>
#include <future>
#include <random>
#include <thread>

#include "sdk/base/process.hpp"
#include "sdk/base/status.hpp"
#include "tests/support/places.hpp"

namespace uelu::testing {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

// As modded-nanogpt's: shards of 100 million of GPT-2's ids, after llm.c's header.
void WriteShards(const fs::path& folder, std::int64_t megabytes) {
  constexpr std::int64_t kIdsInMegabyte = 500'000, kMegabytesInShard = 200;
  std::minstd_rand random(1);
  std::vector<std::uint16_t> ids(kIdsInMegabyte + megabytes);
  std::ranges::generate(ids, [&random] { return random() % 50257; });
  fs::create_directories(folder);
  for (std::int64_t first = 0; first < megabytes; first += kMegabytesInShard) {
    const std::int64_t size = std::min(kMegabytesInShard, megabytes - first);
    const std::array<std::int32_t, 256> header = {20240520, 1,
                                                  static_cast<std::int32_t>(size * kIdsInMegabyte)};
    std::ofstream shard(folder / absl::StrCat("train_", first / kMegabytesInShard, ".bin"),
                        std::ios::binary);
    shard.write(reinterpret_cast<const char*>(header.data()), sizeof(header));
    for (std::int64_t i = first; i < first + size; ++i)
      shard.write(reinterpret_cast<const char*>(&ids[i]), 2 * kIdsInMegabyte);
    if (!shard.flush()) throw std::runtime_error("there is no room for the shards");
  }
  std::this_thread::sleep_for(std::chrono::seconds(3));  // a file that is newer leaves no memo
}

// Of the processes that work in that folder. It counts their page tables, but not the pages of
// files, which all processes share and the system can take back.
double OwnMegabytes(const fs::path& folder) {
  double kilobytes = 0;
  for (const fs::directory_entry& process : fs::directory_iterator("/proc")) {
    if (std::error_code ignored; !fs::equivalent(process.path() / "cwd", folder, ignored)) continue;
    std::ifstream status(process.path() / "status");
    for (std::string word; status >> word;) {
      if (double size = 0; (word == "RssAnon:" || word == "VmPTE:") && status >> size)
        kilobytes += size;
    }
  }
  return kilobytes * 1024 / 1e6;
}

struct Cost {
  double seconds;
  double own_megabytes;  // at the peak
};

Cost CostOf(const ScratchDir& dir, Words arguments) {
  arguments.insert(arguments.end(), {"shards.toml", "--offline", "--data-dir", "data"});
  const auto start = std::chrono::steady_clock::now();
  auto command = std::async(std::launch::async, [&] {
    return OrThrow(RunProgram({BuildDir() / "bin/uelu-host", arguments, dir.path()}));
  });
  double peak = 0;
  while (command.wait_for(std::chrono::milliseconds(20)) != std::future_status::ready)
    peak = std::max(peak, OwnMegabytes(dir.path()));
  if (const ProgramOutput output = command.get(); !output.exit.ok())
    throw std::runtime_error(output.err);
  return {std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count(), peak};
}

void TrainOnMegabytes(benchmark::State& state) {
  const ScratchDir dir;
  WriteShards(dir / "shards", state.range(0));
  dir.Write("shards.toml", R"(
    seeds = [1]
    [activations.gelu]
    [experiments.llama.settings]
    train_text_file = "shards"
    max_held_out_tokens = 4096
    n_layer = 2
    n_head = 2
    n_embd = 32
    block_size = 64
    batch_size = 8
    eval_iters = 1
    region_batches = 1)");
  const auto run = [&dir](const std::string& steps) {
    return CostOf(dir,
                  {"run", "--set", "max_iters=" + steps, "--output-root", steps, "--no-report"});
  };
  for ([[maybe_unused]] auto iteration : state) {
    state.counters["fingerprint_s"] = CostOf(dir, {"data"}).seconds;
    state.counters["one_step_s"] = run("1").seconds;
    const Cost longer = run("300");
    state.counters["300_steps_s"] = longer.seconds;
    state.counters["own_MB"] = longer.own_megabytes;
  }
}
BENCHMARK(TrainOnMegabytes)->Arg(10)->Arg(10'000)->Iterations(1)->Unit(benchmark::kSecond);

}  // namespace
}  // namespace uelu::testing

BENCHMARK_MAIN();
