#include <uelu/activation.hpp>

UELU_ACTIVATION(squared_relu, "Squared ReLU", [](uelu::Definition& a, const uelu::Expr& z) {
  a.Cite("So et al. 2021, arXiv:2109.08668");
  a.Alias("relu2");
  return pow(max(z, 0), 2);
})
