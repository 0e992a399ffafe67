#include "sdk/train/probes/parameter_rows.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "sdk/formula/inspect/sampler.hpp"

namespace uelu::train {
namespace {

// Calls visit(parameter's index, site's index, values) for each distinct trainable weight.
template <typename Visit>
void ForEachTrained(const Learner& learner, const Visit& visit) {
  const std::vector<Parameter>& parameters = learner.formula().parameters;
  const std::vector<SiteState> sites = learner.Sites();
  for (std::size_t site = 0; site < sites.size(); ++site) {
    for (std::size_t index = 0; index < parameters.size(); ++index) {
      if (parameters[index].kind != UELU_PARAMETER_TRAINABLE) continue;
      if (site > 0 && parameters[index].scope == UELU_SCOPE_MODEL) continue;
      visit(index, site, sites[site].parameters[index]);
    }
  }
}

}  // namespace

formula::Learned LearnedActivation(const Learner& learner) {
  formula::Learned learned{learner.formula()};
  for (const SiteState& site : learner.Sites()) {
    formula::SiteValues& values = learned.sites.emplace_back();
    for (const Tensor& parameter : site.parameters)
      values.emplace_back(parameter.const_data_ptr<float>(),
                          parameter.const_data_ptr<float>() + parameter.numel());
  }
  return learned;
}

Row TrainedParameters(const Learner& learner) {
  std::map<std::size_t, std::pair<double, double>> sums_and_counts;
  ForEachTrained(learner, [&](std::size_t index, std::size_t /*site*/, const Tensor& values) {
    sums_and_counts[index].first += values.sum(at::kDouble).item<double>();
    sums_and_counts[index].second += static_cast<double>(values.numel());
  });
  Row row;
  for (const auto& [index, totals] : sums_and_counts) {
    row.emplace_back("trainable_" + learner.formula().parameters[index].name,
                     totals.first / totals.second);
  }
  return row;
}

std::vector<Row> ParameterRows(const Learner& learner, std::int64_t step) {
  std::vector<Row> rows;
  ForEachTrained(learner, [&](std::size_t index, std::size_t site, const Tensor& values) {
    Row& row = rows.emplace_back(Row{{"step", step}, {"parameter", index}});
    if (learner.formula().parameters[index].scope != UELU_SCOPE_MODEL)
      row.emplace_back("site", site);
    row.emplace_back("mean", values.mean(at::kDouble).item<double>());
    row.emplace_back("minimum", values.min().item<double>());
    row.emplace_back("maximum", values.max().item<double>());
  });
  return rows;
}

std::vector<Row> ShapeRows(const Learner& learner) {
  constexpr std::int64_t kMostChannels = 41;
  constexpr int kPointsPerUnit = 8;
  constexpr int kReach = 5;
  const Formula& formula = learner.formula();
  if (std::ranges::count(formula.parameters, UELU_PARAMETER_FIXED, &Parameter::kind) ==
      std::ssize(formula.parameters))
    return {};

  const formula::Sampler sampler(formula);
  const std::vector<SiteState> sites = learner.Sites();
  const bool by_channel =
      std::ranges::count(formula.parameters, UELU_SCOPE_CHANNEL, &Parameter::scope) > 0;
  std::vector<Row> rows;
  for (std::size_t site = 0; site < sites.size(); ++site) {
    std::vector<double> outputs(by_channel ? std::min(kMostChannels, sites[site].channels) : 1);
    for (int point = -kReach * kPointsPerUnit; point <= kReach * kPointsPerUnit; ++point) {
      const double z = static_cast<double>(point) / kPointsPerUnit;
      const formula::Channels row = sampler.ChannelsAt(z, 1);
      for (std::int64_t i = 0; i < std::ssize(outputs); ++i) {
        const std::vector<double> parameters =
            sites[site].ValuesAt(i * sites[site].channels / std::ssize(outputs));
        outputs[i] = formula::EvaluateChannels(formula.nodes, row,
                                               parameters)[formula.output * row.z.size()];
      }
      if (!std::ranges::all_of(outputs, [](double y) { return std::isfinite(y); })) continue;
      std::ranges::sort(outputs);
      const std::size_t decile = outputs.size() / 10;
      rows.push_back({{"site", site},
                      {"z", z},
                      {"median", outputs[outputs.size() / 2]},
                      {"lower", outputs[decile]},
                      {"upper", outputs[outputs.size() - 1 - decile]}});
    }
  }
  return rows;
}

}  // namespace uelu::train
