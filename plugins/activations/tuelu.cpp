#include <uelu/activation.hpp>

// z * P(T <= z), for a threshold T uniform on [-beta, beta] whose width is learned.
UELU_ACTIVATION(tuelu, "TUELU", [](uelu::Definition& a, const uelu::Expr& z) {
  a.Cite("Rossi 2026, arXiv:2607.03664");
  const auto beta = a.Trainable("beta", 1.25, uelu::Above(1e-3));
  a.WeightName(beta, "raw_uelu_beta");  // as in the Python study's checkpoints
  a.Regions(-beta, beta);
  return z * clamp(0.5 + z / (2 * beta), 0, 1);
})
