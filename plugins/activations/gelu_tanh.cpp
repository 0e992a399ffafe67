#include <cmath>
#include <numbers>
#include <uelu/activation.hpp>

// GELU, with the usual tanh approximation of the normal distribution.
UELU_ACTIVATION(gelu_tanh, "tanh-GELU", [](uelu::Definition& a, const uelu::Expr& z) {
  a.Cite("Hendrycks and Gimpel 2016, arXiv:1606.08415");
  return 0.5 * z * (1 + tanh(std::sqrt(2 / std::numbers::pi) * (z + 0.044715 * pow(z, 3))));
})
