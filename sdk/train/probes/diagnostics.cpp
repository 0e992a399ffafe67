#include "sdk/train/probes/diagnostics.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "sdk/formula/emit/interpreter.hpp"

namespace uelu::train {
namespace {

float SumOfSquares(std::span<const float> values) {
  return formula::Dot(values.data(), values.data(), values.size());
}

// Adds 1 for each channel whose value is negligible.
void CountNegligible(std::span<const float> row, std::vector<std::int32_t>& counts) {
  const float limit =
      kNegligibleShare * std::sqrt(SumOfSquares(row) / static_cast<float>(row.size()));
  for (std::size_t i = 0; i < row.size(); ++i) counts[i] += std::abs(row[i]) <= limit ? 1 : 0;
}

}  // namespace

Diagnostics::Diagnostics(Learner& learner, const Batch& batch)
    : sites_(learner.Sites()),
      predictions_(static_cast<double>(batch.targets.numel())),
      tallies_(sites_.size()) {
  for (const SiteState& site : sites_) kernels_.emplace_back(site.slot.formula);
  gradient_norm_ = learner.Probe(batch, [this](const Observation& seen) {
    if (seen.upstream.defined()) Count(seen);
  });
}

void Diagnostics::Count(const Observation& seen) {
  const Tensor z = seen.z.detach().cpu().contiguous();
  const Tensor u = seen.u.defined() ? seen.u.detach().cpu().contiguous() : z;
  const Tensor upstream = seen.upstream.cpu().contiguous();
  const std::int64_t channels = z.size(-1);
  const std::vector<formula::Binding> bindings = sites_[seen.site].Bindings();
  // The upstream gradient is +1 and -1 in turn, so that what a reduction passes between channels
  // mostly cancels. Each channel's gradient is then about its own slope.
  std::vector<float> signs(channels), y(channels), slopes(channels), unused(channels);
  for (std::int64_t i = 0; i < channels; ++i) signs[i] = i % 2 == 0 ? 1 : -1;

  Tally part{.small_outputs = std::vector<std::int32_t>(channels),
             .small_slopes = std::vector<std::int32_t>(channels),
             .parts = {}};
  Sums sums{};
  const formula::Inputs<const float> inputs{z.const_data_ptr<float>(), u.const_data_ptr<float>()};
  for (std::int64_t start = 0; start < z.numel(); start += channels) {
    kernels_[seen.site].Forward({1, channels}, bindings, inputs.From(start), y.data());
    kernels_[seen.site].Backward({1, channels}, bindings, inputs.From(start), signs.data(),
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

  const std::scoped_lock lock(mutex_);
  Tally& tally = tallies_[seen.site];
  tally.positions += z.numel() / channels;
  tally.zeros += part.zeros;
  tally.largest = std::max(tally.largest, part.largest);
  for (const auto counts : {&Tally::small_outputs, &Tally::small_slopes}) {
    (tally.*counts).resize(channels);
    std::ranges::transform(tally.*counts, part.*counts, (tally.*counts).begin(), std::plus());
  }
  tally.parts.insert(std::ranges::upper_bound(tally.parts, sums), sums);
}

std::vector<Row> Diagnostics::SiteRows() const {
  std::vector<Row> rows;
  for (const Tally& tally : tallies_) {
    const auto units = static_cast<double>(tally.small_outputs.size());
    const auto positions = static_cast<double>(tally.positions);
    const double all = units * positions;
    Sums sums{};
    for (const Sums& part : tally.parts)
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
    rows.push_back({{"site", rows.size()},
                    {"zero_fraction", static_cast<double>(tally.zeros) / all},
                    {"negligible_fraction", negligible / all},
                    {"dead_fraction", dead / units},
                    {"saturated_fraction", saturated / units},
                    {"output_mean", sums[0] / all},
                    {"output_rms", std::sqrt(sums[1] / all)},
                    {"output_max", tally.largest},
                    // The gradient of the summed loss, which does not depend on the batch's size.
                    {"gradient_rms", predictions_ * std::sqrt(sums[2] / all)}});
  }
  return rows;
}

void NormTally::Add(GradientNorm gradient) {
  ++steps;
  clipped += gradient.clipped ? 1 : 0;
  sum += gradient.norm;
  largest = std::max(largest, gradient.norm);
}

Row NormTally::ToRow() const {
  const auto count = static_cast<double>(steps);
  return {{"gradient_norm", sum / count},
          {"gradient_norm_max", largest},
          {"clipped_fraction", static_cast<double>(clipped) / count}};
}

}  // namespace uelu::train
