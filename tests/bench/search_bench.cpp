// What a search costs besides training, and how often it claims a discovery where there is none.
// Both run uelu-host on the tests' planted experiment, which takes no time of its own.
#include <absl/strings/str_cat.h>
#include <benchmark/benchmark.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <chrono>
#include <cmath>
#include <nlohmann/json.hpp>

#include "host/terminal/meter.hpp"
#include "sdk/base/files.hpp"
#include "sdk/base/process.hpp"
#include "sdk/base/status.hpp"
#include "sdk/statistics/student.hpp"
#include "tests/support/places.hpp"

namespace uelu::testing {
namespace {

using Words = std::vector<std::string>;

// The design of search.toml.
void WriteProtocol(const ScratchDir& dir) {
  dir.Write("search.toml",
            absl::StrCat("plugin_dirs = ['", (BuildDir() / "tests/toy/planted").string(), R"(']
output_root = "out"
seeds = [1, 2, 3, 4, 5, 6]
max_seeds = 20
activations = { gelu = {}, squared_relu = {}, silu = {} }
search.rungs = [{ steps = 25 }, { steps = 50 }, {}]
experiments.planted.tune.lr = [0.5, 1, 2]
)"));
}

struct Usage {
  double seconds = 0;
  double host_seconds = 0;  // of processor time, without the workers'
  double host_megabytes = 0;
};

Usage Measure(const ScratchDir& dir, const Words& arguments) {
  const int log = open((dir / "log").c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
  const double start = host::Now();
  Process process = OrThrow(Process::Start({BuildDir() / "bin/uelu-host", arguments, dir.path()},
                                           {.out = log, .err = log}));
  close(log);
  Usage usage;
  std::optional<Exit> exit;
  while (!(exit = process.WaitFor(std::chrono::milliseconds(50)))) {
    const Words stat = OrThrow(ProcessStat(process.pid()));
    usage.host_seconds = (std::stod(stat.at(11)) + std::stod(stat.at(12))) /
                         static_cast<double>(sysconf(_SC_CLK_TCK));
    usage.host_megabytes =
        std::max(usage.host_megabytes, std::stod(stat.at(21)) * getpagesize() / 1e6);
  }
  if (!exit->ok()) throw std::runtime_error(OrThrow(ReadFile(dir / "log")));
  usage.seconds = host::Now() - start;
  return usage;
}

// The host's time and memory for each run should not grow with their number.
void Scale(benchmark::State& state) {
  const ScratchDir dir;
  WriteProtocol(dir);
  const Words search = {"search", "search.toml", "--runs", absl::StrCat(state.range(0)),
                        "--no-report"};
  while (state.KeepRunning()) {
    const Usage usage = Measure(dir, search);
    double runs = 0;
    double bytes = 0;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(dir / "out")) {
      struct stat about{};
      if (lstat(entry.path().c_str(), &about) == 0)
        bytes += 512 * static_cast<double>(about.st_blocks);
      runs += entry.path().filename() == "run.json" ? 1 : 0;
    }
    state.counters["runs"] = runs;
    state.counters["host_ms_a_run"] = 1000 * usage.host_seconds / runs;
    state.counters["elapsed_ms_a_run"] = 1000 * usage.seconds / runs;
    state.counters["host_MB"] = usage.host_megabytes;
    state.counters["disk_MB"] = bytes / 1e6;
    state.counters["again_s"] = Measure(dir, search).seconds;
    state.counters["report_s"] = Measure(dir, {"report", "out"}).seconds;
  }
}

// Every formula is as good as the rivals, and the noise of a run has a standard deviation of 0.05.
void Noise(benchmark::State& state) {
  while (state.KeepRunning()) {
    double discoveries = 0;
    double withheld = 0;
    std::vector<double> in_search;
    std::vector<double> confirmed;
    for (std::int64_t world = 0; world < state.range(0); ++world) {
      const ScratchDir dir;
      WriteProtocol(dir);
      const Words search = {"search",
                            "search.toml",
                            "--runs",
                            "400",
                            "--json",
                            "--set",
                            "signal=0",
                            "--set",
                            "noise=0.05",
                            "--set",
                            absl::StrCat("world=", world),
                            "--set",
                            "figures=false"};
      const ProgramOutput output =
          OrThrow(RunProgram({BuildDir() / "bin/uelu-host", search, dir.path()}));
      if (!output.exit.ok()) throw std::runtime_error(output.err);
      const nlohmann::json result = nlohmann::json::parse(output.out).at("search");
      discoveries += result.at("outcome") == "confirmed" ? 1 : 0;
      withheld += result.at("outcome") == "withheld" ? 1 : 0;
      in_search.push_back(result.at("finalists").at(0).at("race_difference"));
      confirmed.push_back(result.at("finalists").at(0).at("confirmed_difference"));
    }
    const statistics::Summary bias = statistics::Summarize(confirmed);
    state.counters["discoveries"] = discoveries;
    state.counters["withheld"] = withheld;
    state.counters["effect_in_search"] = statistics::Summarize(in_search).mean;
    state.counters["effect_confirmed"] = bias.mean;
    state.counters["its_standard_error"] = bias.sd / std::sqrt(static_cast<double>(bias.n));
  }
}

BENCHMARK(Scale)->ArgName("runs")->Arg(5000)->Arg(50'000)->Iterations(1)->Unit(benchmark::kSecond);
BENCHMARK(Noise)->ArgName("searches")->Arg(100)->Iterations(1)->Unit(benchmark::kSecond);

}  // namespace
}  // namespace uelu::testing

BENCHMARK_MAIN();
