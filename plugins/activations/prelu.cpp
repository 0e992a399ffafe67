#include <uelu/activation.hpp>

// Leaky ReLU with a learned slope.
UELU_ACTIVATION(prelu, "PReLU", [](uelu::Definition& a, const uelu::Expr& z) {
  return where(z > 0, z, a.Trainable("slope", 0.25) * z);
})
