#include "sdk/train/histogram.hpp"

#include <algorithm>
#include <limits>
#include <string>
#include <uelu/scalar.hpp>

namespace uelu::train {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

}  // namespace

Histogram::Histogram(const Learner& learner) : has_regions_(learner.formula().regions.has_value()) {
  const Formula& formula = learner.formula();
  const RegionBounds bounds = formula.regions.value_or(RegionBounds{});
  for (const SiteState& site : learner.Sites()) {
    SiteHistogram& histogram = sites_.emplace_back();
    for (std::int64_t channel = 0; channel < site.channels; ++channel) {
      const std::vector<double> nodes =
          formula::EvaluateNodes(formula.nodes, 0, site.ValuesAt(channel));
      histogram.closed_below.push_back(static_cast<float>(nodes[bounds.closed_below]));
      histogram.open_above.push_back(static_cast<float>(nodes[bounds.open_above]));
    }
  }
}

Observer Histogram::observer() {
  return [this](const Observation& seen) { Count(sites_[seen.site], seen.z.cpu().contiguous()); };
}

void Histogram::Count(SiteHistogram& site, const Tensor& z) {
  const std::int64_t channels = z.size(-1);
  const auto* values = z.const_data_ptr<float>();
  Counts counts{.all = z.numel()};
  for (const float* row = values; row < values + counts.all; row += channels) {
    for (std::int64_t channel = 0; channel < channels; ++channel) {
      const float value = row[channel];
      const bool closed = value < site.closed_below[channel];
      counts.closed += closed ? 1 : 0;
      counts.open += !closed && value > site.open_above[channel] ? 1 : 0;
      // std::max gives its first argument for a NaN, which so lands in the first bin.
      const double bin =
          std::min<double>(kBins - 1, std::max(0.0, (value + double{kReach}) * kBinsPerUnit + 1));
      ++counts.bins[static_cast<int>(bin)];
    }
  }
  const std::scoped_lock lock(mutex_);
  site.counts += counts;
}

void Histogram::Counts::operator+=(const Counts& other) {
  all += other.all;
  closed += other.closed;
  open += other.open;
  for (int bin = 0; bin < kBins; ++bin) bins[bin] += other.bins[bin];
}

Row Histogram::Counts::Regions() const {
  const auto fraction = [this](std::int64_t count) {
    return static_cast<double>(count) / static_cast<double>(all);
  };
  return {{"closed_fraction", fraction(closed)},
          {"transition_fraction", fraction(all - closed - open)},
          {"open_fraction", fraction(open)}};
}

Row Histogram::PooledRegions() const {
  Counts pooled;
  for (const SiteHistogram& site : sites_) pooled += site.counts;
  return has_regions_ ? pooled.Regions() : Row{};
}

std::vector<Row> Histogram::RegionRows() const {
  std::vector<Row> rows;
  for (std::size_t site = 0; has_regions_ && site < sites_.size(); ++site) {
    Row& row = rows.emplace_back(sites_[site].counts.Regions());
    row.emplace(row.begin(), "site", site);
  }
  return rows;
}

std::vector<Row> Histogram::HistogramRows() const {
  const auto edge = [](int bin) {
    if (bin == 0 || bin == kBins) return bin == 0 ? -kInfinity : kInfinity;
    return static_cast<double>(bin - 1) / kBinsPerUnit - kReach;
  };
  std::vector<Row> rows;
  for (std::size_t site = 0; site < sites_.size(); ++site) {
    const Counts& counts = sites_[site].counts;
    for (int bin = 0; bin < kBins; ++bin) {
      const double fraction =
          static_cast<double>(counts.bins[bin]) / static_cast<double>(counts.all);
      rows.push_back(
          {{"site", site}, {"lower", edge(bin)}, {"upper", edge(bin + 1)}, {"fraction", fraction}});
    }
  }
  return rows;
}

}  // namespace uelu::train
