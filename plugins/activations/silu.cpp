#include <uelu/activation.hpp>

// z * P(T <= z), for a logistic threshold T.
UELU_ACTIVATION(silu, "SiLU", [](uelu::Definition& a, const uelu::Expr& z) {
  a.Cite("Elfwing et al. 2017, arXiv:1702.03118");
  a.Alias("swish");
  return z * sigmoid(z);
})
