#include <uelu/activation.hpp>

UELU_ACTIVATION(leaky_relu, "Leaky ReLU", [](uelu::Definition& a, const uelu::Expr& z) {
  a.Cite("Maas et al., ICML workshop 2013");
  return where(z > 0, z, a.Fixed("slope", 0.01) * z);
})
