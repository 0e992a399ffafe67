#include "sdk/formula/scale/curve.hpp"

#include <algorithm>
#include <boost/math/tools/toms748_solve.hpp>
#include <cmath>
#include <numbers>
#include <numeric>
#include <utility>

#include "sdk/formula/graph/operations.hpp"

namespace uelu::formula {
namespace {

// Onset looks at gains from 2^-60 to 2^28, each 2^4 times the last. It must start below the
// smallest scale that a formula has, such as that of an epsilon, under any rescaling.
constexpr int kLowestOctave = -60;
constexpr int kHighestOctave = 28;
constexpr int kOctavesInStep = 4;

// Whether the operation can have a rounding error. The others pass on an operand, perhaps with
// another sign, or give 0 or 1.
bool Rounds(std::uint32_t op) {
  return (op >= UELU_OP_ADD && op <= UELU_OP_DIVIDE) || (op >= UELU_OP_POW && op <= UELU_OP_ATAN) ||
         op == UELU_OP_MEAN || op == UELU_OP_SUM;
}

Direction DirectionOf(std::vector<double> values) {
  double largest = 0;
  for (const double value : values) {
    if (!std::isfinite(value)) return {};
    largest = std::max(largest, std::abs(value));
  }
  if (largest == 0) return values;
  // It is about to underflow, and that happens at a gain which depends on the output gain.
  if (largest < 1e-280) return {};
  double squares = 0;
  for (const double value : values) squares += (value / largest) * (value / largest);
  const double factor = 1 / largest / std::sqrt(squares);
  for (double& value : values) value *= factor;
  return values;
}

}  // namespace

double Chord(const Direction& a, const Direction& b) {
  double squares = 0;
  for (std::size_t i = 0; i < std::min(a.size(), b.size()); ++i)
    squares += (a[i] - b[i]) * (a[i] - b[i]);
  return std::sqrt(squares);
}

double Progress::GainAt(double distance) const {
  const auto after = std::ranges::lower_bound(distances, distance);
  const double share = (distance - after[-1]) / (after[0] - after[-1]);
  return std::ldexp(first_gain * (1 + share), after - distances.begin() - 1);
}

Direction Curve::At(double gain) const {
  // Every row gets the same upstream gradient, so that mirrored rows stay alike.
  std::vector<double> upstream = UnevenUpstream(points.size());
  for (std::size_t i = points.channels; i < upstream.size(); ++i)
    upstream[i] = upstream[i - points.channels];
  std::vector<std::vector<double>> values =
      NodesAt(points.Scaled(z_gain.value_or(gain), u_gain.value_or(gain)), nodes, roots, parameters,
              upstream);
  for (std::vector<double>& own : values) {
    const double mean =
        is_centred ? std::reduce(own.begin(), own.end()) / static_cast<double>(own.size()) : 0;
    for (double& value : own) value -= mean;
  }
  for (const std::vector<double>& more : std::span(values).subspan(1))
    values.front().insert(values.front().end(), more.begin(), more.end());
  return DirectionOf(std::move(values.front()));
}

bool Curve::IsRoundingAt(double gain) const {
  // Each operation's result is given its own relative error, thousands of times that of rounding.
  // If that moves the direction noticeably, rounding dominates it.
  std::vector<UeluNode> disturbed;
  std::vector<std::uint32_t> ids;
  for (UeluNode node : nodes) {
    for (std::size_t i = 0; i < OperandsOf(node).size(); ++i)
      node.operands[i] = ids[node.operands[i]];
    const std::uint32_t id = disturbed.size();
    disturbed.push_back(node);
    if (Rounds(node.op)) {
      disturbed.push_back(
          {UELU_OP_CONSTANT, {}, 1 + 1e-12 * std::fmod((id + 1) * std::numbers::phi, 1)});
      disturbed.push_back({UELU_OP_MULTIPLY, {id, id + 1}, 0});
    }
    ids.push_back(disturbed.size() - 1);
  }
  Curve other = *this;
  other.nodes = disturbed;
  for (std::uint32_t& root : other.roots) root = ids[root];
  return Chord(At(gain), other.At(gain)) > 1e-4;
}

std::optional<double> Curve::Onset() const {
  const auto octave_of = [](std::size_t step) {
    return kLowestOctave + kOctavesInStep * step * 1.0;
  };
  constexpr std::size_t kSteps = (kHighestOctave - kLowestOctave) / kOctavesInStep;
  // How far the curve moves in the step up to each gain. NaN if that is not known.
  std::vector<double> moves = {NAN};
  Direction last = At(std::exp2(kLowestOctave));
  // The onset is the gain at which one step moves the curve by `least`. So small a move comes from
  // the first term of a Taylor series, or from the first kink. It grows steadily with the gain
  // there, so the answer does not depend on where the steps fall.
  for (const double least : {1e-3, 1e-7}) {
    for (std::size_t step = 1; step <= kSteps; ++step) {
      const double octave = octave_of(step);
      if (step == moves.size()) {
        Direction next = At(std::exp2(octave));
        moves.push_back(last.empty() || next.empty() ? NAN : Chord(last, next));
        last = std::move(next);
      }
      const bool starts = moves[step - 1] < least && moves[step] > least;
      if (!starts || IsRoundingAt(std::exp2(octave))) continue;
      const auto excess = [least](double move) { return std::log(move / least * 0.999 + 0.001); };
      const auto excess_at = [&](double x) {
        return excess(Chord(At(std::exp2(x - kOctavesInStep)), At(std::exp2(x))));
      };
      std::uintmax_t most_tries = 200;
      const auto [low, high] = boost::math::tools::toms748_solve(
          excess_at, octave - kOctavesInStep, octave, std::min(excess(moves[step - 1]), 0.0),
          std::max(excess(moves[step]), 0.0), [](double a, double b) { return b - a < 1e-10; },
          most_tries);
      return std::exp2((low + high) / 2);
    }
  }
  return std::nullopt;
}

Progress Curve::ProgressFrom(double gain, double enough) const {
  constexpr std::size_t kMostOctaves = 24;
  Progress progress{gain};
  Direction first = At(gain);
  while (progress.distances.size() <= kMostOctaves && progress.distances.back() < enough) {
    Direction next = At(gain *= 2);
    if (next.empty()) break;
    if (std::ranges::all_of(first, [](double x) { return x == 0; })) first = next;
    progress.distances.push_back(std::max(progress.distances.back(), Chord(first, next)));
    // The curve of a slope may pause between two kinks, so it counts as at rest only after it has
    // hardly moved for several octaves.
    constexpr std::size_t kRest = 4;
    const std::size_t count = progress.distances.size();
    if (count > kRest &&
        progress.distances[count - 1 - kRest] > std::max(0.98 * progress.distances.back(), 1e-7))
      break;
  }
  return progress;
}

}  // namespace uelu::formula
