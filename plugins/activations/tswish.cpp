#include <uelu/activation.hpp>

// SiLU with a learned slope: z * P(T <= z), for a logistic threshold T of scale 1 / slope.
UELU_ACTIVATION(tswish, "Trainable Swish", [](uelu::Definition& a, const uelu::Expr& z) {
  a.Cite("Ramachandran et al. 2017, arXiv:1710.05941");
  a.Scope(UELU_SCOPE_CHANNEL);
  return z * sigmoid(a.Trainable("slope", 1) * z);
})
