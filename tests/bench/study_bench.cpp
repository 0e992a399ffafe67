// The host's time on a large output folder, which should grow with the number of runs. The runs are
// copies of two real ones, of smoke.toml's character GPT.
#include <absl/strings/str_cat.h>
#include <benchmark/benchmark.h>

#include "host/store/record.hpp"
#include "host/study/layout.hpp"
#include "sdk/base/process.hpp"
#include "sdk/base/status.hpp"
#include "tests/support/places.hpp"

namespace uelu::testing {
namespace {

using Words = std::vector<std::string>;

void Host(const ScratchDir& dir, const Words& arguments, const char* installation = ".") {
  const ProgramOutput output =
      OrThrow(RunProgram({BuildDir() / installation / "bin/uelu-host", arguments, dir.path()}));
  if (!output.exit.ok()) throw std::runtime_error(output.err);
}

void Study(benchmark::State& state) {
  const ScratchDir dir;
  const Words run = {"run",   "many.toml", "--experiments", "gpt",        "--activations", "gelu",
                     "tuelu", "--offline", "--no-report",   "--data-dir", "data"};
  std::string seeds = "1";
  const auto write_protocol = [&] {
    dir.Write("many.toml", absl::StrCat("extends = 'smoke.toml'\nseeds = [", seeds, "]\n"));
  };
  write_protocol();
  Host(dir, run);
  const std::int64_t last_seed = state.range(0) / 2;
  for (const char* arm : {"gelu", "tuelu"}) {
    const auto file = [&](std::int64_t seed) {
      return host::RecordFile(host::RunDir(dir / "smoke_outputs/tiny_gpt_text", arm, seed));
    };
    host::RunRecord record = OrThrow(host::ReadRunRecord(file(1)));
    while (++record.result.seed <= last_seed)
      OrThrow(host::WriteRunRecord(file(record.result.seed), record));
  }
  for (std::int64_t seed = 2; seed <= last_seed; ++seed) absl::StrAppend(&seeds, ", ", seed);
  write_protocol();

  const auto seconds = [&](const Words& arguments) {
    const auto start = std::chrono::steady_clock::now();
    Host(dir, arguments);
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  };
  while (state.KeepRunning()) {
    state.counters["plan_s"] = seconds(run);
    state.counters["status_s"] = seconds({"status", "smoke_outputs"});
    state.counters["tables_s"] =
        seconds({"report", "smoke_outputs", "--reporters", "paper", "--set", "figures=false"});
  }
}

// The host's cost for each run, which should not grow with the arms of a sweep. The toy experiment
// takes no time of its own.
void Sweep(benchmark::State& state) {
  const ScratchDir dir;
  std::string values;
  for (std::int64_t arm = 1; arm <= state.range(0); ++arm) absl::StrAppend(&values, arm, ", ");
  dir.Write("sweep.toml",
            absl::StrCat("seeds = [1]\nexperiments.toy = {}\nactivations.uelu.settings.beta = [",
                         values, "]\n"));
  while (state.KeepRunning()) {
    const auto start = std::chrono::steady_clock::now();
    Host(dir, {"run", "sweep.toml", "--jobs", "1", "--no-report"}, "tests/toy");
    state.counters["run_s"] =
        std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() /
        static_cast<double>(state.range(0));
  }
}

BENCHMARK(Sweep)->ArgName("arms")->Arg(100)->Arg(1000)->Iterations(1)->Unit(benchmark::kSecond);
BENCHMARK(Study)->ArgName("runs")->Arg(1000)->Arg(10'000)->Iterations(1)->Unit(benchmark::kSecond);

}  // namespace
}  // namespace uelu::testing

BENCHMARK_MAIN();
