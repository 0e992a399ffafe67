// A formula and its derivatives at one input, with the parameters at their initial values.
#ifndef UELU_SDK_FORMULA_SAMPLER_HPP_
#define UELU_SDK_FORMULA_SAMPLER_HPP_

#include <uelu/formula.hpp>
#include <vector>

#include "sdk/formula/derivative.hpp"
#include "sdk/formula/kernel.hpp"

namespace uelu::formula {

struct Sample {
  double value = 0;
  double by_input = 0;
  std::vector<double> by_parameter;  // 0 for one that is not trainable
};

class Sampler {
 public:
  // `formula` must have passed Check.
  explicit Sampler(const Formula& formula);

  Sample InDouble(double z) const;
  // What training computes.
  Sample InKernel(float z) const;

 private:
  Derivatives derivatives_;
  Kernel kernel_;
  std::vector<double> parameters_;
};

}  // namespace uelu::formula

#endif  // UELU_SDK_FORMULA_SAMPLER_HPP_
