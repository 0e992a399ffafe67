// Shapes to plant in a made-up race, and the runs that proposals need to find them.
#ifndef UELU_TESTS_SDK_SEARCH_PLANTED_HPP_
#define UELU_TESTS_SDK_SEARCH_PLANTED_HPP_

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <numeric>
#include <span>
#include <vector>

#include "sdk/formula/graph/operations.hpp"
#include "sdk/formula/inspect/cost.hpp"
#include "sdk/formula/scale/points.hpp"
#include "tests/sdk/search/made_up_race.hpp"

namespace uelu::testing {

// A planted shape is found once a formula within this gap of it has been run.
inline constexpr double kFoundWithin = 0.04;
// One that is nearer than this to a named activation is too easy to plant.
inline constexpr double kLeastGapFromTheCatalogue = 0.08;

// How far a formula is from each of some planted ones, from 0 to about 1.
using Gaps = std::function<std::vector<double>(const Formula&, const formula::Shape&)>;
using Measure = Gaps (*)(std::span<const Formula> planted);

// The measure by which evolution itself compares shapes.
inline Gaps ByDistance(std::span<const Formula> planted) {
  std::vector<formula::Shape> shapes;
  for (const Formula& one : planted) shapes.push_back(formula::ShapeOf(one).value());
  return [=](const Formula&, const formula::Shape& shape) {
    std::vector<double> gaps;
    for (const formula::Shape& other : shapes) gaps.push_back(Distance(shape, other));
    return gaps;
  };
}

// The values at inputs spread evenly from -4 to 4 and then scaled, with mean 0 and length 1.
inline std::vector<double> StandardValues(const Formula& f, double z_gain, double u_gain) {
  constexpr int kCount = 55;
  formula::Points points;
  for (int i = 0; i < kCount; ++i) {
    points.z.push_back(z_gain * (8.0 * i / (kCount - 1) - 4));
    points.u.push_back(u_gain * (8.0 * (i * 34 % kCount) / (kCount - 1) - 4));
  }
  std::vector<double> values = formula::StartingValuesAt(points, f);
  const double mean = std::accumulate(values.begin(), values.end(), 0.0) / kCount;
  for (double& value : values) value -= mean;
  const double squares = std::inner_product(values.begin(), values.end(), values.begin(), 0.0);
  for (double& value : values) value /= std::sqrt(squares);
  return values;
}

// A measure of which evolution knows nothing: sqrt(2 - 2 |r|), for the correlation r at the best of
// a few gains. Unlike Distance, it ignores an offset and gives the tails much weight.
inline Gaps ByCorrelation(std::span<const Formula> planted) {
  std::vector<std::vector<double>> targets;
  for (const Formula& one : planted) {
    const double gain = formula::ShapeOf(one).value().gain;
    targets.push_back(StandardValues(one, gain, gain));
  }
  return [=](const Formula& f, const formula::Shape& shape) {
    std::vector<double> gaps(targets.size(), std::sqrt(2));
    for (const double factor : {0.7, 1.0, 1.4, -0.7, -1.0, -1.4}) {
      for (const double sign : {1, -1}) {
        const auto values = StandardValues(f, factor * shape.gain, sign * factor * shape.gain);
        for (std::size_t i = 0; i < targets.size(); ++i) {
          const double r =
              std::inner_product(values.begin(), values.end(), targets[i].begin(), 0.0);
          if (std::isfinite(r))
            gaps[i] = std::min(gaps[i], std::sqrt(std::abs(2 - 2 * std::abs(r))));
        }
      }
    }
    return gaps;
  };
}

inline MadeUpRace::Loss GapFrom(const Formula& planted, Measure measure = ByDistance) {
  return [gaps = measure({&planted, 1})](const Formula& f, const formula::Shape& shape) {
    return gaps(f, shape).front();
  };
}

inline bool IsFarFromTheCatalogue(const Formula& planted, Measure measure) {
  const MadeUpRace::Loss gap = GapFrom(planted, measure);
  return std::ranges::none_of(ShippedInOrder(), [&](const Activation& named) {
    const auto shape = formula::ShapeOf(named.formula);
    return shape.ok() && gap(named.formula, *shape) < kLeastGapFromTheCatalogue;
  });
}

// The first random trees that have 3 to 7 operations and a constant, and are far from the
// catalogue. RandomTrees draws from the same source, so these favour that control.
inline std::vector<Formula> DrawShapes(std::size_t count, bool gated, Measure measure,
                                       std::uint64_t seed) {
  const auto is_constant = [](const UeluNode& node) { return node.op == UELU_OP_CONSTANT; };
  search::Dice dice(seed, std::uint64_t{1} << 40);  // a stream that no race comes to
  std::vector<Formula> drawn;
  while (drawn.size() < count) {
    const std::size_t steps = 1 + dice.Below(6);
    const auto f = search::ToFormula(search::RandomTerm(steps, gated, dice));
    if (f && formula::LengthOf(*f) >= 3 && formula::LengthOf(*f) <= 7 &&
        formula::IsGated(*f) == gated && std::ranges::any_of(f->nodes, is_constant) &&
        formula::ShapeOf(*f).ok() && IsFarFromTheCatalogue(*f, measure))
      drawn.push_back(*f);
  }
  return drawn;
}

// For each shape, the runs up to the end of the round that found it, or `most` if it took as many.
inline std::vector<std::int64_t> RunsToFind(std::span<const Formula> planted, Measure measure,
                                            std::int64_t most, MadeUpRace& made_up) {
  const Gaps gaps_of = measure(planted);
  const search::Race& race = made_up.race;
  std::vector<std::int64_t> runs(planted.size(), most);
  while (race.runs_done() < most && std::ranges::count(runs, most) > 0) {
    made_up.RunRound();
    for (std::size_t id = race.rounds().back().first_entrant; id < race.entrants().size(); ++id) {
      const std::vector<double> gaps = gaps_of(race.entrants()[id].formula, made_up.ShapeOf(id));
      for (std::size_t i = 0; i < planted.size(); ++i) {
        if (gaps[i] < kFoundWithin) runs[i] = std::min(runs[i], race.runs_done());
      }
    }
  }
  return runs;
}

// The lower of the two middle values, if the count is even.
template <typename T>
T LowMedian(std::vector<T> values) {
  std::ranges::sort(values);
  return values.at((values.size() - 1) / 2);
}

// Evolution against random trees, on shapes that are all plain or all gated.
struct Contest {
  Measure measure = ByDistance;
  std::uint64_t seeds = 1;
  std::int64_t most_evolved = 0;  // the runs after which each gives up
  std::int64_t most_random = 0;

  // Each side's median over the seeds.
  struct Result {
    std::int64_t evolved = 0;
    std::int64_t random = 0;
    // A lower bound: random trees are taken to succeed as they give up, and evolution never to.
    double speedup = 0;
  };

  std::vector<Result> On(std::span<const Formula> planted) const {
    const bool gated = formula::IsGated(planted.front());
    std::vector<std::vector<std::int64_t>> blind;
    for (std::uint64_t seed = 0; seed < seeds; ++seed) {
      MadeUpRace race(RandomTrees({.gated = gated, .seed = seed}), SameForAll, kNoiseOfARun, seed);
      blind.push_back(RunsToFind(planted, measure, most_random, race));
    }
    std::vector<Result> results;
    for (std::size_t i = 0; i < planted.size(); ++i) {
      std::vector<std::int64_t> evolved;
      std::vector<std::int64_t> random;
      for (std::uint64_t seed = 0; seed < seeds; ++seed) {
        MadeUpRace race(Evolving({.gated = gated, .seed = seed}), GapFrom(planted[i], measure),
                        kNoiseOfARun, seed);
        evolved.push_back(RunsToFind(planted.subspan(i, 1), measure, most_evolved, race).front());
        random.push_back(blind[seed][i]);
      }
      Result& result = results.emplace_back(Result{LowMedian(evolved), LowMedian(random)});
      if (result.evolved < most_evolved)
        result.speedup = static_cast<double>(result.random) / static_cast<double>(result.evolved);
    }
    return results;
  }
};

}  // namespace uelu::testing

#endif  // UELU_TESTS_SDK_SEARCH_PLANTED_HPP_
