#include "sdk/formula/inspect/sampler.hpp"

#include <numeric>
#include <uelu/scalar.hpp>

namespace uelu::formula {

std::vector<double> EvaluateChannels(std::span<const UeluNode> nodes, const Channels& channels,
                                     std::span<const double> parameters) {
  return EvaluateRow(nodes, channels.z.size(), [&](const UeluNode& leaf, std::size_t channel) {
    const std::uint32_t index = leaf.operands[0];
    if (leaf.op == UELU_OP_PARAMETER) return parameters[index];
    if (index == kUpstream) return channel == 0 ? 1.0 : 0.0;
    return index == UELU_INPUT_Z ? channels.z[channel] : channels.u[channel];
  });
}

std::vector<double> TypicalValues(const Formula& formula) {
  std::vector<double> values;
  double side = 0.75;
  for (const Parameter& parameter : formula.parameters) {
    values.push_back(parameter.value + side * parameter.spread);
    if (parameter.spread != 0) side *= -0.875;
  }
  return values;
}

Sampler::Sampler(const Formula& formula)
    : derivatives_(Differentiate(formula)), kernel_(formula), parameters_(TypicalValues(formula)) {}

Channels Sampler::ChannelsAt(double z, double u) const {
  Channels channels{{z}, {u}};
  if (!derivatives_.reads_upstream) return channels;
  // The middles of sixteen equally likely intervals of a standard normal variable.
  for (const double quantile : {0.078, 0.237, 0.402, 0.579, 0.776, 1.010, 1.318, 1.863}) {
    channels.z.insert(channels.z.end(), {quantile, -quantile});
  }
  channels.u.insert(channels.u.end(), channels.z.rbegin(), channels.z.rend() - 1);
  return channels;
}

Sample Sampler::InDouble(double z, double u) const {
  const Channels channels = ChannelsAt(z, u);
  const std::size_t count = channels.z.size();
  const std::vector<double> values = EvaluateChannels(derivatives_.nodes, channels, parameters_);
  Sample sample{values[derivatives_.value * count], values[derivatives_.by_input * count]};
  if (const auto& node = derivatives_.by_second_input)
    sample.by_second_input = values[*node * count];
  for (const auto& node : derivatives_.by_parameter) {
    const double* first = values.data() + node.value_or(0) * count;
    sample.by_parameter.push_back(node ? std::accumulate(first, first + count, 0.0) : 0);
  }
  return sample;
}

Sample Sampler::InKernel(float z, float u) const {
  const std::vector<float> values(parameters_.begin(), parameters_.end());
  std::vector<double> gradients(values.size());
  std::vector<Binding> bindings;
  bindings.reserve(values.size());
  for (std::size_t i = 0; i < values.size(); ++i) {
    bindings.push_back({&values[i], Varies::kNever, &gradients[i]});
  }
  const Channels channels = ChannelsAt(z, u);
  const std::vector<float> zs(channels.z.begin(), channels.z.end());
  const std::vector<float> us(channels.u.begin(), channels.u.end());
  std::vector<float> y(zs.size()), dz(zs.size()), du(zs.size());
  dz[0] = 1;
  const Tile row{1, std::ssize(zs)};
  kernel_.Forward(row, bindings, {zs.data(), us.data()}, y.data());
  kernel_.Backward(row, bindings, {zs.data(), us.data()}, dz.data(), {dz.data(), du.data()});
  return {y[0], dz[0], du[0], gradients};
}

}  // namespace uelu::formula
