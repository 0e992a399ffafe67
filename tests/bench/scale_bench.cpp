// The time to find gains and rescalings, which the host does for every trial and a report for every
// arm. Each iteration takes the next shipped activation.
#include <benchmark/benchmark.h>

#include <uelu/scalar.hpp>

#include "sdk/formula/graph/operations.hpp"
#include "sdk/formula/scale/gains.hpp"
#include "sdk/formula/scale/nearest.hpp"
#include "tests/plugins/activations/shipped.hpp"

namespace uelu::testing {
namespace {

void ForEachActivation(benchmark::State& state, bool gated, const auto& work) {
  const Formula baseline = ShippedActivation(gated ? "swiglu" : "gelu").formula;
  std::vector<Formula> formulas;
  for (const auto& [name, activation] : ShippedActivations()) {
    if (formula::IsGated(activation.formula) == gated) formulas.push_back(activation.formula);
  }
  for (std::size_t i = 0; state.KeepRunning(); ++i)
    benchmark::DoNotOptimize(work(formulas[i % formulas.size()], baseline));
}

void OutputGain(benchmark::State& state) {
  const Settings settings{{Value::Bool(formula::kMatchOutput, true)}};
  ForEachActivation(state, state.range(0) != 0, [&](const Formula& f, const Formula&) {
    return formula::GainsOf(f, settings);
  });
}

void GainMatters(benchmark::State& state) {
  ForEachActivation(state, state.range(0) != 0, [](const Formula& f, const Formula&) {
    return formula::InputGainMatters(f, true);
  });
}

void NearestBaseline(benchmark::State& state) {
  ForEachActivation(state, state.range(0) != 0, [](const Formula& f, const Formula& baseline) {
    return formula::NearestRescaling(f, formula::InitialValues(f), baseline, {});
  });
}

void ExactRescaling(benchmark::State& state) {
  ForEachActivation(state, state.range(0) != 0, formula::IsRescaling);
}

void PlainAndGated(benchmark::Benchmark* kinds) {
  kinds->ArgName("gated")->DenseRange(0, 1)->Unit(benchmark::kMillisecond);
}

BENCHMARK(OutputGain)->Apply(PlainAndGated);
BENCHMARK(GainMatters)->Apply(PlainAndGated);
BENCHMARK(NearestBaseline)->Apply(PlainAndGated);
BENCHMARK(ExactRescaling)->Apply(PlainAndGated);

}  // namespace
}  // namespace uelu::testing

BENCHMARK_MAIN();
