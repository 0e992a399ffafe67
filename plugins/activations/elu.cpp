#include <uelu/activation.hpp>

UELU_ACTIVATION(elu, "ELU", [](uelu::Definition& a, const uelu::Expr& z) {
  a.Cite("Clevert et al. 2015, arXiv:1511.07289");
  return where(z > 0, z, a.Fixed("alpha", 1) * expm1(z));
})
