#include "sdk/train/inspection.hpp"

#include <algorithm>
#include <limits>
#include <string>
#include <uelu/scalar.hpp>

namespace uelu::train {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

double Mean(const Tensor& values) { return values.mean(at::kDouble).item<double>(); }

// Calls visit(parameter's index, site's index, values) for each distinct trainable weight.
template <typename Visit>
void ForEachTrained(const Learner& learner, const Visit& visit) {
  const Blueprint& blueprint = learner.blueprint();
  for (std::size_t site = 0; site < blueprint.sites().size(); ++site) {
    const std::vector<Tensor> values = learner.ParametersAt(blueprint.sites()[site]);
    for (const auto& [index, weight] : blueprint.sites()[site].weights) {
      if (site == 0 || blueprint.formula().parameters[index].scope != UELU_SCOPE_MODEL)
        visit(index, site, values[index]);
    }
  }
}

}  // namespace

Row TrainedParameters(const Learner& learner) {
  std::map<std::size_t, std::pair<double, double>> sums_and_counts;
  ForEachTrained(learner, [&](std::size_t index, std::size_t /*site*/, const Tensor& values) {
    sums_and_counts[index].first += values.sum(at::kDouble).item<double>();
    sums_and_counts[index].second += static_cast<double>(values.numel());
  });
  Row row;
  for (const auto& [index, totals] : sums_and_counts) {
    row.emplace_back("trainable_" + learner.blueprint().formula().parameters[index].name,
                     totals.first / totals.second);
  }
  return row;
}

std::vector<Row> ParameterRows(const Learner& learner, std::int64_t step) {
  std::vector<Row> rows;
  ForEachTrained(learner, [&](std::size_t index, std::size_t site, const Tensor& values) {
    Row& row = rows.emplace_back(Row{{"step", step}, {"parameter", index}});
    if (learner.blueprint().formula().parameters[index].scope != UELU_SCOPE_MODEL)
      row.emplace_back("site", site);
    row.emplace_back("mean", Mean(values));
    row.emplace_back("minimum", values.min().item<double>());
    row.emplace_back("maximum", values.max().item<double>());
  });
  return rows;
}

Census::Census(const Learner& learner)
    : has_regions_(learner.blueprint().formula().regions.has_value()) {
  const Formula& formula = learner.blueprint().formula();
  const RegionBounds bounds = formula.regions.value_or(RegionBounds{});
  for (const Site& site : learner.blueprint().sites()) {
    const std::vector<Tensor> tensors = learner.ParametersAt(site);
    SiteCensus& census = sites_.emplace_back();
    for (std::int64_t channel = 0; channel < site.channels; ++channel) {
      std::vector<double> parameters;
      for (const Tensor& values : tensors)
        parameters.push_back(values.const_data_ptr<float>()[channel % values.numel()]);
      const std::vector<double> nodes = formula::EvaluateNodes(formula.nodes, 0, parameters);
      census.closed_below.push_back(static_cast<float>(nodes[bounds.closed_below]));
      census.open_above.push_back(static_cast<float>(nodes[bounds.open_above]));
    }
  }
}

Observer Census::observer() {
  return {.preactivations = [this](std::size_t site, const Tensor& z) {
    Count(sites_[site], z.cpu().contiguous());
  }};
}

void Census::Count(SiteCensus& site, const Tensor& z) {
  const kernels::Matrix values = AsMatrix(z);
  Counts counts{.all = z.numel()};
  for (std::int64_t row = 0; row < values.rows; ++row) {
    for (std::int64_t channel = 0; channel < values.columns; ++channel) {
      const float value = values.Row(row)[channel];
      const bool closed = value < site.closed_below[channel];
      counts.closed += closed ? 1 : 0;
      counts.open += !closed && value > site.open_above[channel] ? 1 : 0;
      // In this order, a NaN lands in the first bin.
      const double bin =
          std::min<double>(kBins - 1, std::max(0.0, (value + double{kReach}) * kBinsPerUnit + 1));
      ++counts.bins[static_cast<int>(bin)];
    }
  }
  const std::scoped_lock lock(mutex_);
  site.counts += counts;
}

void Census::Counts::operator+=(const Counts& other) {
  all += other.all;
  closed += other.closed;
  open += other.open;
  for (int bin = 0; bin < kBins; ++bin) bins[bin] += other.bins[bin];
}

Row Census::Counts::Regions() const {
  const auto fraction = [this](std::int64_t count) {
    return static_cast<double>(count) / static_cast<double>(all);
  };
  return {{"closed_fraction", fraction(closed)},
          {"transition_fraction", fraction(all - closed - open)},
          {"open_fraction", fraction(open)}};
}

Row Census::PooledRegions() const {
  Counts pooled;
  for (const SiteCensus& site : sites_) pooled += site.counts;
  return has_regions_ ? pooled.Regions() : Row{};
}

std::vector<Row> Census::RegionRows() const {
  std::vector<Row> rows;
  for (std::size_t site = 0; has_regions_ && site < sites_.size(); ++site) {
    Row& row = rows.emplace_back(sites_[site].counts.Regions());
    row.emplace(row.begin(), "site", site);
  }
  return rows;
}

std::vector<Row> Census::HistogramRows() const {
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
