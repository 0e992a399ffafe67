#include "sdk/train/probes/parameter_rows.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <utility>

#include "sdk/formula/inspect/sampler.hpp"

namespace uelu::train {
namespace {

// The values of a trainable parameter that come from one weight.
struct TrainedValues {
  const FormulaSlot& slot;
  std::size_t index;                // of the parameter, in that slot's formula
  std::optional<std::size_t> site;  // empty if the whole model shares the weight
  Tensor values;
};

std::vector<TrainedValues> FindTrainedValues(const Learner& learner) {
  const Blueprint& blueprint = learner.blueprint();
  const std::vector<SiteState> states = learner.Sites();
  std::set<Weight> seen;
  std::vector<TrainedValues> found;
  for (std::size_t i = 0; i < states.size(); ++i) {
    const Site& site = blueprint.sites()[i];
    for (const auto& [index, weight] : site.weights) {
      if (!seen.insert(weight).second) continue;
      const Parameter& parameter = states[i].slot.formula.parameters[index];
      found.push_back(
          {states[i].slot, index,
           parameter.scope == UELU_SCOPE_MODEL ? std::nullopt : std::optional(site.number),
           states[i].parameters[index]});
    }
  }
  return found;
}

}  // namespace

formula::Learned LearnedFormula(const Learner& learner, const FormulaSlot& slot) {
  formula::Learned learned{slot.formula};
  for (const SiteState& site : learner.Sites()) {
    if (site.slot.role != slot.role) continue;
    formula::SiteValues& values = learned.sites.emplace_back();
    for (const Tensor& parameter : site.parameters)
      values.emplace_back(parameter.const_data_ptr<float>(),
                          parameter.const_data_ptr<float>() + parameter.numel());
  }
  return learned;
}

Row TrainedParameters(const Learner& learner) {
  std::map<std::pair<const FormulaSlot*, std::size_t>, std::pair<double, double>> sums_and_counts;
  for (const auto& [slot, index, site, values] : FindTrainedValues(learner)) {
    auto& [sum, count] = sums_and_counts[{&slot, index}];
    sum += values.sum(at::kDouble).item<double>();
    count += static_cast<double>(values.numel());
  }
  Row row;
  for (const auto& [parameter, totals] : sums_and_counts) {
    const auto& [slot, index] = parameter;
    row.emplace_back("trainable_" + slot->Qualified(slot->formula.parameters[index].name),
                     totals.first / totals.second);
  }
  return row;
}

TableRows ParameterRows(const Learner& learner, std::int64_t step) {
  TableRows rows;
  for (const auto& [slot, index, site, values] : FindTrainedValues(learner)) {
    Row& row = rows.emplace_back(slot.Qualified(UELU_TABLE_PARAMETERS),
                                 Row{{"step", step}, {"parameter", index}})
                   .second;
    if (site) row.emplace_back("site", *site);
    row.emplace_back("mean", values.mean(at::kDouble).item<double>());
    row.emplace_back("minimum", values.min().item<double>());
    row.emplace_back("maximum", values.max().item<double>());
  }
  return rows;
}

TableRows ShapeRows(const Learner& learner) {
  constexpr std::int64_t kMostChannels = 41;
  constexpr int kPointsPerUnit = 8;
  constexpr int kReach = 5;
  const std::vector<SiteState> sites = learner.Sites();
  std::map<const Formula*, formula::Sampler> samplers;
  TableRows rows;
  for (std::size_t site = 0; site < sites.size(); ++site) {
    const Formula& formula = sites[site].slot.formula;
    if (std::ranges::count(formula.parameters, UELU_PARAMETER_FIXED, &Parameter::kind) ==
        std::ssize(formula.parameters))
      continue;
    const formula::Sampler& sampler = samplers.try_emplace(&formula, formula).first->second;
    const bool by_channel =
        std::ranges::count(formula.parameters, UELU_SCOPE_CHANNEL, &Parameter::scope) > 0;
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
      rows.emplace_back(sites[site].slot.Qualified(UELU_TABLE_SHAPES),
                        Row{{"site", sites[site].number},
                            {"z", z},
                            {"median", outputs[outputs.size() / 2]},
                            {"lower", outputs[decile]},
                            {"upper", outputs[outputs.size() - 1 - decile]}});
    }
  }
  return rows;
}

}  // namespace uelu::train
