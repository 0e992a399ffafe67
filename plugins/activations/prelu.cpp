#include <uelu/activation.hpp>

// Leaky ReLU with a learned slope for each channel. Decay would pull it towards ReLU, so its
// authors use none.
UELU_ACTIVATION(prelu, "PReLU", [](uelu::Definition& a, const uelu::Expr& z) {
  a.Cite("He et al. 2015, arXiv:1502.01852");
  a.Scope(UELU_SCOPE_CHANNEL);
  a.WeightDecay(false);
  return where(z > 0, z, a.Trainable("slope", 0.25) * z);
})
