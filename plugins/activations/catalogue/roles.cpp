// Formulas for the roles other than the MLP's: norms, the attention gate and the logits.
#include <uelu/activation.hpp>

namespace uelu {
namespace {

UELU_ACTIVATION(dyt, "DyT", [](Definition& a, const Expr& z) {
  a.Cite("Zhu et al. 2025, arXiv:2503.10622");
  a.Role(UELU_ROLE_NORM);
  a.Scope(UELU_SCOPE_LAYER);
  a.WeightDecay(false);
  return tanh(a.Trainable("alpha", 0.5) * z);
})

UELU_ACTIVATION(derf, "Derf", [](Definition& a, const Expr& z) {
  a.Cite("Chen et al. 2025, arXiv:2512.10938");
  a.Role(UELU_ROLE_NORM);
  a.Scope(UELU_SCOPE_LAYER);
  a.WeightDecay(false);
  const Expr alpha = a.Trainable("alpha", 0.5);
  const Expr shift = a.Trainable("shift", 0);
  return erf(alpha * z + shift);
})

UELU_ACTIVATION(gated_attention, "Gated attention",
                [](Definition& a, const Expr& z, const Expr& u) {
                  a.Cite("Qiu et al. 2025, arXiv:2505.06708");
                  a.Role(UELU_ROLE_ATTENTION_GATE);
                  return z * sigmoid(u);
                })

UELU_ACTIVATION(soft_cap, "Soft cap", [](Definition& a, const Expr& z) {
  a.Cite("Gemma Team 2024, arXiv:2408.00118");
  a.Role(UELU_ROLE_LOGITS);
  const Expr cap = a.Fixed("cap", 30, Above(0));
  return cap * tanh(z / cap);
})

}  // namespace
}  // namespace uelu
