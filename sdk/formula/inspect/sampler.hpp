// A formula and its derivatives at one input.
#ifndef UELU_SDK_FORMULA_INSPECT_SAMPLER_HPP_
#define UELU_SDK_FORMULA_INSPECT_SAMPLER_HPP_

#include <uelu/formula.hpp>
#include <vector>

#include "sdk/formula/emit/kernel.hpp"
#include "sdk/formula/graph/derivative.hpp"

namespace uelu::formula {

// Some channels' inputs. `u` is as long as `z`, and ignored unless the formula is gated.
struct Channels {
  std::vector<double> z;
  std::vector<double> u;
};

// The value of each node in each channel, as EvaluateRow gives it, with these values of the
// parameters. The upstream gradient is 1 in the first channel, and 0 in the others.
std::vector<double> EvaluateChannels(std::span<const UeluNode> nodes, const Channels& channels,
                                     std::span<const double> parameters);

// Values of the parameters that are typical of the start of training. Those that start at random
// are each moved off their mean by a different amount, so that no two are equal.
std::vector<double> TypicalValues(const Formula& formula);

struct Sample {
  double value = 0;
  double by_input = 0;
  double by_second_input = 0;
  std::vector<double> by_parameter{};  // 0 for one that is not trainable
};

// Evaluates the first channel of a row. If the formula has a reduction, the row's other channels
// hold a fixed standard normal sample.
class Sampler {
 public:
  // `formula` must have passed Check. The parameters have their typical values.
  explicit Sampler(const Formula& formula);

  Sample InDouble(double z, double u = 1) const;
  // In float32, with the kernel that training uses.
  Sample InKernel(float z, float u = 1) const;

  Channels ChannelsAt(double z, double u) const;
  const std::vector<double>& parameters() const { return parameters_; }

 private:
  Derivatives derivatives_;
  Kernel kernel_;
  std::vector<double> parameters_;
};

}  // namespace uelu::formula

#endif  // UELU_SDK_FORMULA_INSPECT_SAMPLER_HPP_
