#include <uelu/activation.hpp>

UELU_ACTIVATION(mish, "Mish", [](uelu::Definition& a, const uelu::Expr& z) {
  a.Cite("Misra 2019, arXiv:1908.08681");
  return z * tanh(softplus(z));
})
