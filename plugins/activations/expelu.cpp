#include <uelu/activation.hpp>

// z * P(T <= z), for an exponential threshold T of rate lambda.
UELU_ACTIVATION(expelu, "ExpELU", [](uelu::Definition& a, const uelu::Expr& z) {
  a.Cite("Rossi 2026, arXiv:2607.03664");
  const auto lambda = a.Fixed("lambda", 1, uelu::Above(0));
  return where(z <= 0, 0, z * -expm1(-lambda * z));
})
