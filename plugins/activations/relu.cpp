#include <uelu/activation.hpp>

UELU_ACTIVATION(relu, "ReLU", [](uelu::Definition& a, const uelu::Expr& z) {
  a.Cite("Nair and Hinton, ICML 2010");
  return max(z, 0);
})
