// What a study costs besides training: the host's time on a large folder, and each run's fixed
// cost.
#include <absl/strings/str_cat.h>
#include <benchmark/benchmark.h>

#include "host/plan/recorded_study.hpp"
#include "host/store/record.hpp"
#include "host/store/study_folder.hpp"
#include "host/strategy/strategy.hpp"
#include "host/study/layout.hpp"
#include "host/terminal/meter.hpp"
#include "sdk/base/process.hpp"
#include "sdk/base/status.hpp"
#include "tests/support/places.hpp"

namespace uelu::testing {
namespace {

using Words = std::vector<std::string>;

// Returns the seconds that the command took.
double Host(const ScratchDir& dir, const Words& arguments, const char* installation = ".") {
  const auto start = std::chrono::steady_clock::now();
  const ProgramOutput output =
      OrThrow(RunProgram({BuildDir() / installation / "bin/uelu-host", arguments, dir.path()}));
  if (!output.exit.ok()) throw std::runtime_error(output.err);
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

// The time of a command for one run of one step on Tiny Shakespeare, and what each further run
// adds. `settings` change those of quick.toml.
void FixedCost(benchmark::State& state, const char* settings) {
  if (ReferenceDir().empty()) return state.SkipWithError("UELU_TEST_DATA is not set");
  const ScratchDir dir;
  dir.Write(
      "short.toml",
      absl::StrCat("extends = 'quick.toml'\n[experiments.tiny_gpt_text.settings]\nmax_iters = 1\n",
                   settings));
  const auto seconds = [&](const Words& selection) {
    Words run = {"run", "short.toml", "--offline", "--no-report", "--jobs",
                 "1",   "--threads",  "1",         "--data-dir",  ReferenceDir() / "data"};
    run.insert(run.end(), selection.begin(), selection.end());
    std::filesystem::remove_all(dir / "quick_outputs");
    return Host(dir, run);
  };
  constexpr int kRuns = 21;  // all of quick.toml's
  while (state.KeepRunning()) {
    const double one = seconds({"--activations", "gelu", "--seeds", "1"});
    const double further = (seconds({}) - one) / (kRuns - 1);
    state.counters["one_run_s"] = one;
    state.counters["further_run_s"] = further;
    state.counters["ratio"] = further / one;
  }
}

// The host's time should grow in proportion to the number of runs. They are copies of two real
// ones.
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

  while (state.KeepRunning()) {
    state.counters["plan_s"] = Host(dir, run);
    state.counters["status_s"] = Host(dir, {"status", "smoke_outputs"});
    state.counters["tables_s"] =
        Host(dir, {"report", "smoke_outputs", "--reporters", "paper", "--set", "figures=false"});

    // Rounds of a strategy that is never done, as a sequential test is not until its last look.
    const host::Study study = OrThrow(host::ReadRecordedStudy(dir / "smoke_outputs", {}));
    host::StudyFolder folder(dir / "smoke_outputs", study,
                             [](const auto& planned, const auto& results) {
                               return host::Proposal{host::DueTrials(planned, results).trials};
                             });
    for (const char* round : {"first_round_s", "later_round_s"}) {
      const double start = host::Now();
      OrThrow(folder.EnterDue(/*force=*/false));
      state.counters[round] = host::Now() - start;
    }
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
    state.counters["run_s"] =
        Host(dir, {"run", "sweep.toml", "--jobs", "1", "--no-report"}, "tests/toy") /
        static_cast<double>(state.range(0));
  }
}

// The first scores a few thousand tokens. The second also has quick.toml's scoring, which is work
// that the settings ask for.
BENCHMARK_CAPTURE(FixedCost, little_scoring,
                  "batch_size = 4\neval_iters = 1\nregion_batches = 1\ntrain_fraction = 0.999\n")
    ->Iterations(1)
    ->Repetitions(5)
    ->DisplayAggregatesOnly()
    ->Unit(benchmark::kSecond);
BENCHMARK_CAPTURE(FixedCost, quick_scoring, "")->Iterations(1)->Unit(benchmark::kSecond);
BENCHMARK(Sweep)->ArgName("arms")->Arg(100)->Arg(1000)->Iterations(1)->Unit(benchmark::kSecond);
BENCHMARK(Study)->ArgName("runs")->Arg(1000)->Arg(10'000)->Iterations(1)->Unit(benchmark::kSecond);

}  // namespace
}  // namespace uelu::testing

BENCHMARK_MAIN();
