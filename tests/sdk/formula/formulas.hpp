// Formulas for tests, from text.
#ifndef UELU_TESTS_SDK_FORMULA_FORMULAS_HPP_
#define UELU_TESTS_SDK_FORMULA_FORMULAS_HPP_

#include <string>
#include <utility>
#include <vector>

#include "sdk/base/status.hpp"
#include "sdk/formula/text/parse.hpp"

namespace uelu::formula {

inline Parameter Trainable(std::string name, double value) {
  return {std::move(name), UELU_PARAMETER_TRAINABLE, value};
}

inline Formula Parsed(std::string expression, std::vector<Parameter> parameters = {}) {
  return OrThrow(Parse({std::move(expression), std::move(parameters)}));
}

}  // namespace uelu::formula

#endif  // UELU_TESTS_SDK_FORMULA_FORMULAS_HPP_
