#include "sdk/formula/scale/points.hpp"

#include <algorithm>
#include <boost/math/special_functions/erf.hpp>
#include <cmath>
#include <numbers>
#include <numeric>
#include <random>
#include <uelu/scalar.hpp>
#include <utility>

#include "sdk/formula/graph/derivative.hpp"
#include "sdk/formula/graph/operations.hpp"

namespace uelu::formula {
namespace {

// Points at `place(t)`, for each t of a Fibonacci lattice in the square from -1 to 1. Unlike on a
// grid, no two share a z or a u. `count` is an even Fibonacci number, so that no point is at 0, and
// `stride` is the one before it.
Points Lattice(std::size_t count, std::size_t stride, const auto& place) {
  Points points{.z = {}, .u = {}, .weights = std::vector(count, 1.0)};
  for (std::size_t i = 0; i < count; ++i) points.z.push_back(place((2 * i + 1.0) / count - 1));
  for (std::size_t i = 0; i < count; ++i) points.u.push_back(points.z[i * stride % count]);
  return points;
}

// The midpoint rule in t, where z = core * sinh(t). The points crowd towards 0, where a large input
// gain puts all of a formula's shape.
Points NormalLattice(std::size_t count, std::size_t stride, double core, bool gated) {
  constexpr double kReach = 8;
  const double last = std::asinh(kReach / core);
  Points points = Lattice(count, stride, [&](double t) { return core * std::sinh(last * t); });
  const auto density = [&](double x) { return std::exp(-x * x / 2) * std::hypot(core, x); };
  for (std::size_t i = 0; i < count; ++i)
    points.weights[i] = density(points.z[i]) * (gated ? density(points.u[i]) : 1);
  const double total = std::accumulate(points.weights.begin(), points.weights.end(), 0.0);
  for (double& weight : points.weights) weight /= total;
  return points;
}

// The middles of `count` equally likely intervals of a standard normal variable.
std::vector<double> NormalQuantiles(std::size_t count) {
  using InDouble = boost::math::policies::policy<boost::math::policies::promote_double<false>>;
  std::vector<double> quantiles;
  for (std::size_t i = 0; i < count; ++i) {
    quantiles.push_back(std::numbers::sqrt2 *
                        boost::math::erf_inv((2 * i + 1.0) / count - 1, InDouble()));
  }
  return quantiles;
}

// std::shuffle's order differs between standard libraries.
std::vector<double> Shuffled(std::vector<double> values, std::uint32_t seed) {
  std::mt19937 random(seed);
  for (std::size_t i = values.size(); i > 1; --i) std::swap(values[i - 1], values[random() % i]);
  return values;
}

// z and u are paired as in a lattice, so that the few largest z meet u of every size. A formula
// that keeps only those has most of its RMS there. `count` is a power of two.
Points NormalRows(std::size_t count) {
  const std::vector<double> quantiles = NormalQuantiles(count);
  const std::size_t stride = static_cast<std::size_t>(count / std::numbers::phi) | 1;
  std::vector<double> paired;
  for (std::size_t i = 0; i < count; ++i)
    paired.push_back(quantiles[(i * stride + count / 2) % count]);
  return {Shuffled(quantiles, 1), Shuffled(paired, 1), std::vector(count, 1.0 / count)};
}

// A number from 0 to 1. Over the points they are spread evenly, and jointly so for all parameters.
double EvenDraw(std::size_t parameter, std::size_t point) {
  static const std::vector<double> kRootsOfPrimes = [] {
    std::vector<double> roots;
    for (const int prime : {2,  3,  7,  11, 13, 17, 19, 23, 29,  31,  37,  41,  43,  47,  53,  59,
                            61, 67, 71, 73, 79, 83, 89, 97, 101, 103, 107, 109, 113, 127, 131, 137})
      roots.push_back(std::sqrt(prime));
    return roots;
  }();
  const double turns = (point + 0.5) * kRootsOfPrimes.at(parameter);
  return turns - std::floor(turns);
}

// `other(leaf, point)` gives each parameter's value, and the upstream gradient.
std::vector<std::vector<double>> EvaluatePoints(const Points& points,
                                                std::span<const UeluNode> nodes,
                                                std::span<const std::uint32_t> roots,
                                                const auto& other) {
  std::vector<std::vector<double>> results(roots.size());
  for (std::size_t first = 0; first < points.size(); first += points.channels) {
    const std::size_t channels = std::min(points.channels, points.size() - first);
    const std::vector<double> values =
        EvaluateRow(nodes, channels, [&](const UeluNode& leaf, std::size_t channel) -> double {
          const std::size_t point = first + channel;
          if (leaf.op != UELU_OP_INPUT || leaf.operands[0] == kUpstream) return other(leaf, point);
          return leaf.operands[0] == UELU_INPUT_Z ? points.z[point] : points.u[point];
        });
    for (std::size_t i = 0; i < roots.size(); ++i) {
      const double* row = values.data() + roots[i] * channels;
      results[i].insert(results[i].end(), row, row + channels);
    }
  }
  return results;
}

}  // namespace

Domain DomainOf(const Formula& formula) {
  if (Reduces(formula)) return Domain::kRows;
  return IsGated(formula) ? Domain::kPlane : Domain::kLine;
}

double Points::Magnitude(std::size_t point, bool gated) const {
  return std::max(std::abs(z[point]), gated ? std::abs(u[point]) : 0);
}

Points Points::Scaled(double z_gain, double u_gain, bool swapped) const {
  Points scaled{swapped ? u : z, swapped ? z : u, weights, channels};
  for (double& x : scaled.z) x *= z_gain;
  for (double& x : scaled.u) x *= u_gain;
  return scaled;
}

const Points& FineNormalPoints(Domain domain) {
  if (domain == Domain::kRows) {
    static const Points kRows = NormalRows(4096);
    return kRows;
  }
  static const Points kLine = NormalLattice(2584, 1597, 1.0 / 64, false);
  static const Points kPlane = NormalLattice(2584, 1597, 1.0 / 8, true);
  return domain == Domain::kPlane ? kPlane : kLine;
}

const Points& CoarseNormalPoints(Domain domain) {
  static const Points kRows = NormalRows(128);
  static const Points kLine = NormalLattice(144, 89, 1.0 / 256, false);
  static const Points kPlane = NormalLattice(144, 89, 1.0 / 2, true);
  return domain == Domain::kRows ? kRows : domain == Domain::kPlane ? kPlane : kLine;
}

const Points& WidePoints(Domain domain) {
  static const auto kPlace = [](double t) {
    return std::copysign(std::pow(10.0, 10 * std::abs(t) - 6), t);
  };
  static const Points kLattice = Lattice(610, 377, kPlace);
  static const Points kRows = [] {
    constexpr std::size_t kChannels = 16;
    constexpr std::size_t kRowCount = 20;
    Points rows = NormalRows(kRowCount * kChannels);
    rows.channels = kChannels;
    for (std::size_t i = 0; i < rows.size(); ++i) {
      const std::size_t row = i / kChannels;
      const double scale = kPlace((row + 0.5) / kRowCount);
      rows.z[i] *= scale;
      rows.u[i] *= scale;
    }
    return rows;
  }();
  return domain == Domain::kRows ? kRows : kLattice;
}

Points MirroredPoints(std::size_t channels, bool gated) {
  const std::size_t count = gated ? 2 * channels : channels;
  std::vector<double> sizes = NormalQuantiles(2 * count);
  sizes.resize(count);
  sizes = Shuffled(std::move(sizes), 3);
  Points points{.z = {}, .u = {}, .weights = {}, .channels = channels};
  for (unsigned row = 0; row < (gated ? 8 : 2); ++row) {
    for (std::size_t i = 0; i < channels; ++i) {
      double z = i % 2 == 0 ? sizes[i] : -sizes[i];
      double u = i % 4 < 2 ? sizes[count - 1 - i] : -sizes[count - 1 - i];
      if ((row & 4) != 0) std::swap(z, u);
      points.z.push_back((row & 1) != 0 ? -z : z);
      points.u.push_back((row & 2) != 0 ? -u : u);
    }
  }
  points.weights.assign(points.size(), 1.0 / points.size());
  return points;
}

std::vector<double> ValuesAt(const Points& points, const Formula& formula,
                             std::span<const double> parameters) {
  const std::uint32_t output = formula.output;
  return std::move(NodesAt(points, formula.nodes, {&output, 1}, parameters, {}).front());
}

std::vector<double> StartingValuesAt(const Points& points, const Formula& formula) {
  const auto start = [&](const UeluNode& leaf, std::size_t point) {
    const Parameter& parameter = formula.parameters[leaf.operands[0]];
    if (parameter.spread == 0) return parameter.value;
    static const std::vector<double> kQuantiles = NormalQuantiles(1024);
    const double draw = EvenDraw(leaf.operands[0], point);
    const auto quantile = static_cast<std::size_t>(draw * kQuantiles.size());
    return parameter.value +
           parameter.spread * (parameter.uniform ? 2 * draw - 1 : kQuantiles[quantile]);
  };
  const std::uint32_t output = formula.output;
  return std::move(EvaluatePoints(points, formula.nodes, {&output, 1}, start).front());
}

std::vector<double> UnevenUpstream(std::size_t count) {
  std::vector<double> upstream;
  for (std::size_t i = 0; i < count; ++i) upstream.push_back(1 + i % 7 / 4.0);
  return upstream;
}

std::vector<std::vector<double>> NodesAt(const Points& points, std::span<const UeluNode> nodes,
                                         std::span<const std::uint32_t> roots,
                                         std::span<const double> parameters,
                                         std::span<const double> upstream) {
  return EvaluatePoints(points, nodes, roots, [&](const UeluNode& leaf, std::size_t point) {
    return leaf.op == UELU_OP_PARAMETER ? parameters[leaf.operands[0]] : upstream[point];
  });
}

}  // namespace uelu::formula
