#include <uelu/activation.hpp>

UELU_ACTIVATION(leaky_relu, "Leaky ReLU", [](uelu::Definition& a, const uelu::Expr& z) {
  return where(z > 0, z, a.Fixed("slope", 0.01) * z);
})
