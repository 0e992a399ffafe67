#include <numbers>
#include <uelu/activation.hpp>

// z * P(T <= z), for a Cauchy threshold T whose scale is learned.
UELU_ACTIVATION(cauchy, "Cauchy", [](uelu::Definition& a, const uelu::Expr& z) {
  const auto scale = a.Trainable("scale", 1, uelu::Above(0));
  return z * (0.5 + atan(z / scale) / std::numbers::pi);
})
