#include "sdk/train/probes/histogram.hpp"

#include <algorithm>
#include <limits>
#include <uelu/scalar.hpp>

namespace uelu::train {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr int kReach = InputCounts::kReach;
constexpr int kBinsPerUnit = InputCounts::kBinsPerUnit;
constexpr int kBins = InputCounts::kBins;

InputCounts CountOnCpu(const Tensor& z, const RegionEdges& edges) {
  const std::int64_t channels = z.size(-1);
  const auto* values = z.const_data_ptr<float>();
  InputCounts counts{.all = z.numel()};
  for (const float* row = values; row < values + counts.all; row += channels) {
    for (std::int64_t channel = 0; channel < channels; ++channel) {
      const float value = row[channel];
      const bool closed = value < edges.closed_below[channel];
      counts.closed += closed ? 1 : 0;
      counts.open += !closed && value > edges.open_above[channel] ? 1 : 0;
      // std::max gives its first argument for a NaN.
      const double bin =
          std::min<double>(kBins - 1, std::max(0.0, (value + double{kReach}) * kBinsPerUnit + 1));
      ++counts.bins[static_cast<int>(bin)];
    }
  }
  return counts;
}

Row RegionsOf(const InputCounts& counts) {
  const auto fraction = [&counts](std::int64_t count) {
    return static_cast<double>(count) / static_cast<double>(counts.all);
  };
  return {{"closed_fraction", fraction(counts.closed)},
          {"transition_fraction", fraction(counts.all - counts.closed - counts.open)},
          {"open_fraction", fraction(counts.open)}};
}

}  // namespace

Histogram::Histogram(const Learner& learner) {
  for (const SiteState& site : learner.Sites()) {
    const Formula& formula = site.slot.formula;
    const RegionBounds bounds = formula.regions.value_or(RegionBounds{});
    SiteHistogram& histogram = sites_.emplace_back(SiteHistogram{site.slot, site.number});
    for (std::int64_t channel = 0; channel < site.channels; ++channel) {
      const std::vector<double> nodes =
          formula::EvaluateNodes(formula.nodes, 0, site.ValuesAt(channel));
      histogram.edges.closed_below.push_back(static_cast<float>(nodes[bounds.closed_below]));
      histogram.edges.open_above.push_back(static_cast<float>(nodes[bounds.open_above]));
    }
  }
}

Observer Histogram::observer() {
  return [this](const Observation& seen) {
    SiteHistogram& site = sites_[seen.site];
    const InputCounts counts =
        seen.count ? seen.count(site.edges) : CountOnCpu(seen.z.cpu().contiguous(), site.edges);
    const std::scoped_lock lock(mutex_);
    site.counts += counts;
  };
}

Row Histogram::PooledRegions() const {
  InputCounts pooled;
  for (const SiteHistogram& site : sites_) {
    if (site.slot.role == UELU_ROLE_MLP && site.slot.formula.regions) pooled += site.counts;
  }
  return pooled.all > 0 ? RegionsOf(pooled) : Row{};
}

void Histogram::RecordSites(const Host& host) const {
  const auto edge = [](int bin) {
    if (bin == 0 || bin == kBins) return bin == 0 ? -kInfinity : kInfinity;
    return static_cast<double>(bin - 1) / kBinsPerUnit - kReach;
  };
  for (const auto& [slot, site, edges, counts] : sites_) {
    if (slot.formula.regions) {
      Row regions = RegionsOf(counts);
      regions.emplace(regions.begin(), "site", site);
      host.RecordRow(slot.Qualified(UELU_TABLE_REGIONS), regions);
    }
    for (int bin = 0; bin < kBins; ++bin) {
      const double fraction =
          static_cast<double>(counts.bins[bin]) / static_cast<double>(counts.all);
      host.RecordRow(
          slot.Qualified(UELU_TABLE_HISTOGRAM),
          {{"site", site}, {"lower", edge(bin)}, {"upper", edge(bin + 1)}, {"fraction", fraction}});
    }
  }
}

}  // namespace uelu::train
