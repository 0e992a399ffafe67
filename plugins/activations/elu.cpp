#include <uelu/activation.hpp>

UELU_ACTIVATION(elu, "ELU", [](uelu::Definition& a, const uelu::Expr& z) {
  return where(z > 0, z, a.Fixed("alpha", 1) * expm1(z));
})
