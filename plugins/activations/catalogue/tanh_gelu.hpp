// The tanh approximation of GELU, which several activations share.
#ifndef UELU_PLUGINS_ACTIVATIONS_CATALOGUE_TANH_GELU_HPP_
#define UELU_PLUGINS_ACTIVATIONS_CATALOGUE_TANH_GELU_HPP_

#include <cmath>
#include <numbers>
#include <uelu/expr.hpp>

namespace uelu {

inline Expr TanhGelu(const Expr& z) {
  return 0.5 * z * (1 + tanh(std::sqrt(2 / std::numbers::pi) * (z + 0.044715 * pow(z, 3))));
}

}  // namespace uelu

#endif  // UELU_PLUGINS_ACTIVATIONS_CATALOGUE_TANH_GELU_HPP_
