#include <uelu/activation.hpp>

// z * P(T <= z), for a threshold T uniform on [-beta, beta]. The default width is close to
// sqrt(pi / 2), which gives GELU's curvature at 0.
UELU_ACTIVATION(uelu, "UELU", [](uelu::Definition& a, const uelu::Expr& z) {
  a.Cite("Rossi 2026, arXiv:2607.03664");
  const auto beta = a.Fixed("beta", 1.25, uelu::Above(0));
  a.Regions(-beta, beta);
  return z * clamp(0.5 + z / (2 * beta), 0, 1);
})
