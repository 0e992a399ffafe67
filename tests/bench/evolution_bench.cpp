// How many runs evolution needs to find a planted shape, against random trees, and how long it
// takes to propose. planted.hpp says what counts as found.
#include <absl/strings/str_format.h>
#include <benchmark/benchmark.h>

#include <array>
#include <string>

#include "sdk/formula/text/line.hpp"
#include "tests/sdk/search/planted.hpp"

namespace uelu::testing {
namespace {

// Evolution has as many runs as could still be a third of the random trees'.
constexpr std::int64_t kMostRandom = 20'000;
constexpr std::int64_t kMostEvolved = kMostRandom / 3;

// What a researcher might plant. Evolution's constants were chosen on other shapes than these and
// the drawn ones; keep it so, or the figures will flatter it.
constexpr std::array kPlausible = {
    "z * atan(z)",
    "silu(z) - 0.5 * tanh(z)",
    "relu(z)^2 - 0.5 * z",
    "gelu(z) + 0.3 * cos(2 * z)",
    "z * sigmoid(z)^2 + 0.5 * exp(-z^2)",
    "abs(z) + 0.5 * tanh(z)",
    "tanh(z) * softplus(z)",
    "sin(z) + 0.2 * z^2",
    "log1p(relu(z)) - 0.2 * z",
    "tanh(relu(z)^2)",
    "max(z, sin(z))",
    "z * cos(z)",
    "tanh(z) * sigmoid(u)",
    "sin(z) * u",
    "silu(z) * tanh(u)",
    "gelu(z) * u + 0.5 * z",
};

std::vector<Formula> ShapesToPlant(bool gated, Measure measure) {
  std::vector<Formula> planted = DrawShapes(gated ? 3 : 9, gated, measure, 0);
  for (const char* line : kPlausible) {
    const Formula f = formula::ParseLine(line, {}, ShippedInOrder()).value();
    if (formula::IsGated(f) == gated && IsFarFromTheCatalogue(f, measure)) planted.push_back(f);
  }
  return planted;
}

// The label gives each shape's runs by evolution and by random trees, with ">" where they gave up.
void Planted(benchmark::State& state, Measure measure, std::uint64_t seeds) {
  const Contest contest{measure, seeds, kMostEvolved, kMostRandom};
  const auto describe = [](std::int64_t runs, std::int64_t most) {
    return absl::StrFormat("%s%d", runs < most ? "" : ">", runs);
  };
  std::string label;
  std::vector<double> speedups;
  while (state.KeepRunning()) {
    for (const bool gated : {false, true}) {
      const std::vector<Formula> planted = ShapesToPlant(gated, measure);
      const std::vector<Contest::Result> results = contest.On(planted);
      for (std::size_t i = 0; i < planted.size(); ++i) {
        speedups.push_back(results[i].speedup);
        absl::StrAppendFormat(&label, "\n%7s %7s  %s", describe(results[i].evolved, kMostEvolved),
                              describe(results[i].random, kMostRandom),
                              formula::ToLine(planted[i]));
      }
    }
  }
  state.counters["shapes"] = static_cast<double>(speedups.size());
  state.counters["in_a_third"] =
      static_cast<double>(std::ranges::count_if(speedups, [](double x) { return x >= 3; }));
  state.counters["median_speedup"] = LowMedian(speedups);
  state.SetLabel(label);
}

// One generation, after that many random trees.
void Propose(benchmark::State& state) {
  MadeUpRace made_up(RandomTrees({}), SameForAll, kNoiseOfARun, 0);
  made_up.RunUntil(state.range(0));
  made_up.rules.propose = Evolving({});
  const std::size_t before = made_up.race.entrants().size();
  while (state.KeepRunning()) search::PlanRound(made_up.rules, made_up.race);
  state.counters["each"] = {static_cast<double>(made_up.race.entrants().size() - before),
                            benchmark::Counter::kIsRate | benchmark::Counter::kInvert};
}

BENCHMARK_CAPTURE(Planted, distance, ByDistance, 1)->Iterations(1)->Unit(benchmark::kSecond);
BENCHMARK_CAPTURE(Planted, correlation, ByCorrelation, 1)->Iterations(1)->Unit(benchmark::kSecond);
BENCHMARK(Propose)->Arg(300)->Arg(3000)->Arg(30000)->Iterations(1)->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace uelu::testing

BENCHMARK_MAIN();
