#include "sdk/train/probes/diagnostics.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <mutex>
#include <set>

#include "sdk/formula/emit/interpreter.hpp"

namespace uelu::train {
namespace {

// An output or a slope is negligible at or below this share of the RMS over its position's
// channels. The test is relative, since a smooth activation is never exactly 0 and its scale is
// learned.
constexpr float kNegligibleShare = 0.01F;
// A unit is dead if its output is negligible for at least this share of the inputs. It is saturated
// if it is not dead, but its slope is negligible that often.
constexpr double kNearlyAll = 0.99;

// The sums of the outputs, of their squares, and of the squares of the upstream gradients.
using OutputSums = std::array<double, 3>;

// What has been counted at one site.
struct Tally {
  void operator+=(const Tally& other) {
    positions += other.positions;
    zeros += other.zeros;
    largest = std::max(largest, other.largest);
    for (const auto counts : {&Tally::small_outputs, &Tally::small_slopes}) {
      std::vector<std::int32_t>& total = this->*counts;
      total.resize((other.*counts).size());
      std::ranges::transform(total, other.*counts, total.begin(), std::plus());
    }
    parts.insert(other.parts.begin(), other.parts.end());
  }

  std::int64_t positions = 0;
  std::int64_t zeros = 0;
  float largest = 0;
  std::vector<std::int32_t> small_outputs;  // for each channel
  std::vector<std::int32_t> small_slopes;
  std::multiset<OutputSums> parts{};  // sorted, so that thread timing cannot change their total
};

float SumOfSquares(std::span<const float> values) {
  return formula::Dot(values.data(), values.data(), values.size());
}

// Adds 1 for each channel whose value is negligible.
void CountNegligible(std::span<const float> row, std::vector<std::int32_t>& counts) {
  const float limit =
      kNegligibleShare * std::sqrt(SumOfSquares(row) / static_cast<float>(row.size()));
  for (std::size_t i = 0; i < row.size(); ++i) counts[i] += std::abs(row[i]) <= limit ? 1 : 0;
}

Tally TallyOf(const SiteState& site, const formula::Kernel& kernel, const Observation& seen) {
  const Tensor z = seen.z.detach().cpu().contiguous();
  const Tensor u = seen.u.defined() ? seen.u.detach().cpu().contiguous() : z;
  const Tensor upstream = seen.upstream.cpu().contiguous();
  const std::int64_t channels = z.size(-1);
  const std::vector<formula::Binding> bindings = site.Bindings();
  // The upstream gradient is +1 and -1 in turn, so that what a reduction passes between channels
  // mostly cancels. Each channel's gradient is then about its own slope.
  std::vector<float> signs(channels), y(channels), slopes(channels), unused(channels);
  for (std::int64_t i = 0; i < channels; ++i) signs[i] = i % 2 == 0 ? 1 : -1;

  Tally part{.positions = z.numel() / channels,
             .small_outputs = std::vector<std::int32_t>(channels),
             .small_slopes = std::vector<std::int32_t>(channels)};
  OutputSums sums{};
  const formula::Inputs<const float> inputs{z.const_data_ptr<float>(), u.const_data_ptr<float>()};
  for (std::int64_t start = 0; start < z.numel(); start += channels) {
    kernel.Forward({1, channels}, bindings, inputs.From(start), y.data());
    kernel.Backward({1, channels}, bindings, inputs.From(start), signs.data(),
                    {slopes.data(), unused.data()});
    CountNegligible(y, part.small_outputs);
    CountNegligible(slopes, part.small_slopes);
    sums[0] += formula::Reduce(UELU_OP_SUM, y.data(), channels);
    sums[1] += SumOfSquares(y);
    sums[2] += SumOfSquares({upstream.const_data_ptr<float>() + start, y.size()});
    for (float& value : y) {
      value = std::abs(value);
      part.zeros += value == 0 ? 1 : 0;
    }
    part.largest = std::max(part.largest, formula::Reduce(UELU_OP_AMAX, y.data(), channels));
  }
  part.parts = {sums};
  return part;
}

Row DiagnosticsRow(std::size_t site, const Tally& tally, double predictions) {
  const auto units = static_cast<double>(tally.small_outputs.size());
  const auto positions = static_cast<double>(tally.positions);
  const double all = units * positions;
  OutputSums sums{};
  for (const OutputSums& part : tally.parts)
    std::ranges::transform(sums, part, sums.begin(), std::plus());
  double negligible = 0;
  double dead = 0;
  double saturated = 0;
  for (std::size_t unit = 0; unit < tally.small_outputs.size(); ++unit) {
    negligible += tally.small_outputs[unit];
    if (tally.small_outputs[unit] >= kNearlyAll * positions) {
      ++dead;
    } else if (tally.small_slopes[unit] >= kNearlyAll * positions) {
      ++saturated;
    }
  }
  return {{"site", site},
          {"zero_fraction", static_cast<double>(tally.zeros) / all},
          {"negligible_fraction", negligible / all},
          {"dead_fraction", dead / units},
          {"saturated_fraction", saturated / units},
          {"output_mean", sums[0] / all},
          {"output_rms", std::sqrt(sums[1] / all)},
          {"output_max", tally.largest},
          // The gradient of the summed loss, which does not depend on the batch's size.
          {"gradient_rms", predictions * std::sqrt(sums[2] / all)}};
}

}  // namespace

Diagnostics Diagnose(Learner& learner, const Batch& batch) {
  const std::vector<SiteState> sites = learner.Sites();
  std::vector<formula::Kernel> kernels = learner.blueprint().CompileKernels();
  std::vector<Tally> tallies(sites.size());
  std::mutex mutex;
  Diagnostics diagnostics{learner.Probe(batch, [&](const Observation& seen) {
    if (!seen.upstream.defined()) return;
    const std::size_t slot = learner.blueprint().sites()[seen.site].slot;
    const Tally part = TallyOf(sites[seen.site], kernels[slot], seen);
    const std::scoped_lock lock(mutex);
    tallies[seen.site] += part;
  })};
  const auto predictions = static_cast<double>(batch.targets.numel());
  for (std::size_t site = 0; site < sites.size(); ++site)
    diagnostics.sites.emplace_back(sites[site].slot.Qualified(UELU_TABLE_DIAGNOSTICS),
                                   DiagnosticsRow(sites[site].number, tallies[site], predictions));
  return diagnostics;
}

}  // namespace uelu::train
