#include <uelu/activation.hpp>

// z * P(T <= z), for a standard normal threshold T.
UELU_ACTIVATION(gelu, "GELU", [](uelu::Definition& a, const uelu::Expr& z) {
  a.Cite("Hendrycks and Gimpel 2016, arXiv:1606.08415");
  return z * normal_cdf(z);
})
