// Formulas for tests, from text.
#ifndef UELU_TESTS_SDK_FORMULA_FORMULAS_HPP_
#define UELU_TESTS_SDK_FORMULA_FORMULAS_HPP_

#include <absl/strings/str_cat.h>

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "sdk/base/status.hpp"
#include "sdk/formula/graph/operations.hpp"
#include "sdk/formula/text/line.hpp"
#include "sdk/formula/text/parse.hpp"

namespace uelu::formula {

inline Parameter Trainable(std::string name, double value) {
  return {std::move(name), UELU_PARAMETER_TRAINABLE, value};
}

inline Formula Parsed(std::string expression, std::vector<Parameter> parameters = {}) {
  return OrThrow(Parse({std::move(expression), std::move(parameters)}));
}

// The line may call relu, silu and gelu, as ToLine's do.
inline Formula FromLine(std::string_view line) {
  static const std::vector<Activation> kPlugins = {{"relu", "", {}, Parsed("max(z, 0)")},
                                                   {"silu", "", {}, Parsed("z * sigmoid(z)")},
                                                   {"gelu", "", {}, Parsed("z * normal_cdf(z)")}};
  return OrThrow(ParseLine(line, {}, kPlugins));
}

// output * f(z_gain * z, u_gain * u), with z and u swapped first if `swapped`.
inline Formula Rescaled(const Formula& f, double z_gain, double u_gain, double output,
                        bool swapped = false) {
  const std::vector<Activation> own = {{"f", "", {}, f}};
  std::string call = absl::StrCat(output, " * f(", z_gain, swapped ? " * u" : " * z");
  if (IsGated(f)) absl::StrAppend(&call, ", ", u_gain, swapped ? " * z" : " * u");
  for (const Parameter& parameter : f.parameters) absl::StrAppend(&call, ", ", parameter.name);
  return OrThrow(Parse({call + ")", f.parameters, {}, own}));
}

}  // namespace uelu::formula

#endif  // UELU_TESTS_SDK_FORMULA_FORMULAS_HPP_
