// How many runs evolution needs to find a planted shape, against proposals that are blind to the
// scores, and how long it takes to propose. planted.hpp says what counts as found.
#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>
#include <benchmark/benchmark.h>

#include <array>
#include <string>

#include "tests/sdk/search/planted.hpp"

namespace uelu::testing {
namespace {

constexpr std::uint64_t kSeeds = 3;
constexpr std::int64_t kRunsOfAControl = 6000;  // evolution gets a third of them

struct Planted {
  const char* line;
  bool gated = false;
};

constexpr auto kPlanted = std::to_array<Planted>({
    // Evolution's constants were chosen on these.
    {"max(abs(tanh(z)), z * softplus(z))"},
    {"max(z - 0.6, 0)^2 + 0.4 * tanh(2 * z)"},
    {"z * sigmoid(z) + 0.8 * exp(-4 * (z + 1)^2)"},
    {"softplus(2 * z) * (1 + 0.4 * cos(3 * z))"},
    {"tanh(z) * max(u, 0) + 0.3 * z^2", true},
    {"max(z, 0)^2 * tanh(u) + 0.5 * u", true},
    // These were first tried after that.
    {"abs(z) * sigmoid(z) + min(sin(z), 0)"},
    {"min(max(z + 0.5, 0)^2, 2) - 0.3 * z"},
    {"tanh(z) + 1.5 * z^2 * exp(-z^2)"},
    {"abs(z) + 0.5 * sin(2 * z + 1)"},
    {"sin(z) * softplus(u) + 0.3 * u", true},
    {"z * sigmoid(z) * (abs(u) - 0.5)", true},
});

// The label lists the runs that each seed needed. If it did not find the shape, it gives in
// brackets how near it came.
std::string Describe(const MadeUpRace& race, const formula::Shape& planted, std::int64_t runs) {
  const double nearest = race.Nearest(planted);
  return nearest < kFoundWithin ? absl::StrCat(" ", runs) : absl::StrFormat(" (%.2f)", nearest);
}

void Evolution(benchmark::State& state) {
  const auto [line, gated] = kPlanted.at(state.range(0));
  const formula::Shape planted = ShapeOfLine(line);
  std::string label = absl::StrCat(line, ":");
  for (std::uint64_t seed = 0; state.KeepRunning(); ++seed) {
    MadeUpRace race(Evolving({.gated = gated, .seed = seed}), DistanceFrom(planted), kNoiseOfARun,
                    seed);
    const std::int64_t runs = race.RunsToFind({&planted, 1}, kRunsOfAControl / 3).front();
    label += Describe(race, planted, runs);
  }
  state.SetLabel(label);
}

enum class Blind : std::uint8_t { kTrees, kShuffledScores, kConstantScores };

void Control(benchmark::State& state, Blind blind) {
  const bool gated = state.range(0) != 0;
  std::vector<formula::Shape> shapes;
  std::vector<std::string> labels;
  for (const Planted& planted : kPlanted) {
    if (planted.gated != gated) continue;
    shapes.push_back(ShapeOfLine(planted.line));
    labels.push_back(absl::StrCat("\n  ", planted.line, ":"));
  }
  for (std::uint64_t seed = 0; state.KeepRunning(); ++seed) {
    // Trainable parameters cannot help here, so the controls are spared them.
    const search::Forms forms{.gated = gated, .trainable = false, .seed = seed};
    MadeUpRace race(blind == Blind::kTrees ? RandomTrees(forms) : Evolving(forms), SameForAll,
                    blind == Blind::kConstantScores ? 0 : kNoiseOfARun, seed);
    const std::vector<std::int64_t> runs = race.RunsToFind(shapes, kRunsOfAControl);
    for (std::size_t i = 0; i < shapes.size(); ++i) labels[i] += Describe(race, shapes[i], runs[i]);
  }
  state.SetLabel(absl::StrJoin(labels, ""));
}

// Each planted shape's distance from the catalogue, and from a sample of its single mutations.
void Remoteness(benchmark::State& state) {
  std::vector<formula::Shape> named;
  std::vector<formula::Shape> mutants;
  const auto add = [](const std::optional<Formula>& f, std::vector<formula::Shape>& shapes) {
    if (!f) return;
    if (const auto shape = formula::ShapeOf(*f); shape.ok()) shapes.push_back(*shape);
  };
  for (search::Dice dice(0, 0); state.KeepRunning();) {
    for (const Activation& activation : ShippedInOrder()) {
      add(activation.formula, named);
      const std::optional<search::Term> term = search::ToTerm(activation.formula);
      for (int i = 0; term && i < 200; ++i)
        add(search::ToFormula(search::Mutate(*term, /*gated=*/true, dice)), mutants);
    }
  }
  std::string label;
  for (const Planted& planted : kPlanted) {
    const formula::Shape shape = ShapeOfLine(planted.line);
    absl::StrAppendFormat(&label, "\n  %s: %.2f, %.2f", planted.line, LeastDistance(named, shape),
                          LeastDistance(mutants, shape));
  }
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

void PlainAndGatedControls(benchmark::Benchmark* kinds) {
  kinds->ArgName("gated")->DenseRange(0, 1)->Iterations(kSeeds)->Unit(benchmark::kSecond);
}

BENCHMARK(Evolution)
    ->DenseRange(0, kPlanted.size() - 1)
    ->Iterations(kSeeds)
    ->Unit(benchmark::kSecond);
BENCHMARK_CAPTURE(Control, trees, Blind::kTrees)->Apply(PlainAndGatedControls);
BENCHMARK_CAPTURE(Control, shuffled, Blind::kShuffledScores)->Apply(PlainAndGatedControls);
BENCHMARK_CAPTURE(Control, constant, Blind::kConstantScores)->Apply(PlainAndGatedControls);
BENCHMARK(Remoteness)->Iterations(1)->Unit(benchmark::kSecond);
BENCHMARK(Propose)->Arg(300)->Arg(3000)->Arg(30000)->Iterations(1)->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace uelu::testing

BENCHMARK_MAIN();
