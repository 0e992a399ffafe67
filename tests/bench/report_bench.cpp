// The reporters' time for the tables of a large study, which should grow with its size.
#include <absl/strings/str_cat.h>
#include <benchmark/benchmark.h>

#include <random>

#include "tests/plugins/reporters/made_up_study.hpp"
#include "tests/support/places.hpp"
#include "tests/support/recording_host.hpp"

namespace uelu::testing {
namespace {

// Five experiments. Half the arms have a learned width, regions and histograms.
std::vector<ExperimentResults> LargeStudy(std::int64_t arm_count, std::int64_t seeds) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): every run times the same study
  std::normal_distribution score(0.5, 0.01);
  std::vector<ExperimentResults> experiments;
  for (int experiment = 0; experiment < 5; ++experiment) {
    std::vector<Arm> arms;
    for (std::int64_t arm = 0; arm < arm_count; ++arm) {
      std::vector<double> scores(seeds);
      for (double& value : scores) value = score(random);
      const std::string name = absl::StrCat("arm", arm);
      arms.push_back(arm % 2 == 0 ? MadeUpArm(name, scores)
                                  : MadeUpGate(name, 1, UELU_SCOPE_MODEL, scores));
    }
    experiments.push_back(
        MadeUpExperiment(absl::StrCat("experiment", experiment), std::move(arms)));
  }
  return experiments;
}

void Tables(benchmark::State& state, const char* name) {
  const UeluReporter& reporter = *LoadShippedPlugin(name).reporters[0];
  ReportRequest request{
      Settings::Defaults(detail::CopyList<Setting>(reporter.settings, reporter.setting_count)),
      LargeStudy(state.range(0), state.range(1))};
  request.settings.Set(Value::Bool("figures", false));
  while (state.KeepRunning()) {
    const ScratchDir out;
    request.study_dir = request.output_dir = out.path();
    RecordingHost host;
    Loan loan;
    if (reporter.report(reporter.self, request.Lend(loan), &host.abi) != UELU_DONE)
      state.SkipWithError(host.error);
  }
  state.counters["runs"] = static_cast<double>(5 * state.range(0) * state.range(1));
}

void Sizes(benchmark::Benchmark* sizes) {
  sizes->ArgNames({"arms", "seeds"})->Args({20, 10})->Args({20, 100})->Args({200, 10});
  sizes->Unit(benchmark::kMillisecond);
}

BENCHMARK_CAPTURE(Tables, paper, "paper")->Apply(Sizes);
BENCHMARK_CAPTURE(Tables, html, "html")->Apply(Sizes);

}  // namespace
}  // namespace uelu::testing

BENCHMARK_MAIN();
