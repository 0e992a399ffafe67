// Elementwise activations with no trainable parameters, apart from torch.nn's, which are in
// pytorch.cpp.
#include <uelu/activation.hpp>

namespace uelu {
namespace {

UELU_ACTIVATION(hard_mish, "Hard Mish", [](Definition& a, const Expr& z) {
  a.Cite("timm, layers/activations.py");
  return 0.5 * z * clamp(z + 2, 0, 2);
})

UELU_ACTIVATION(quick_gelu, "Quick GELU", [](Definition& a, const Expr& z) {
  a.Cite("Hendrycks and Gimpel 2016, arXiv:1606.08415");
  return z * sigmoid(1.702 * z);
})

UELU_ACTIVATION(gelu_10, "Clipped GELU", [](Definition& a, const Expr& z) {
  a.Cite("Wu et al. 2020, arXiv:2004.09602");
  return clamp(z * normal_cdf(z), -10, 10);
})

UELU_ACTIVATION(gelu_sine, "GELUSine", [](Definition& a, const Expr& z) {
  a.Cite("arXiv:2602.05688, as secondary sources give it");
  return z * normal_cdf(z) + 0.1 * sin(z);
})

UELU_ACTIVATION(laplace, "Laplace", [](Definition& a, const Expr& z) {
  a.Cite("Ma et al. 2022, arXiv:2209.10655");
  return normal_cdf((z - 0.707107) / 0.282095);
})

UELU_ACTIVATION(squareplus, "Squareplus", [](Definition& a, const Expr& z) {
  a.Cite("Barron 2021, arXiv:2112.11687");
  return (z + sqrt(z * z + a.Fixed("b", 4, Above(0)))) / 2;
})

UELU_ACTIVATION(squared_relu, "Squared ReLU", [](Definition& a, const Expr& z) {
  a.Cite("So et al. 2021, arXiv:2109.08668");
  a.Alias("relu2");
  return pow(max(z, 0), 2);
})

UELU_ACTIVATION(squared_leaky_relu, "Squared leaky ReLU", [](Definition& a, const Expr& z) {
  a.Cite("openai/parameter-golf, record of 2026-03-23");
  return square(where(z > 0, z, a.Fixed("slope", 0.5) * z));
})

// The min and max in the next three keep the gradient from being 0 times infinity when z is far
// from 0. Their effect on the values is negligible.
UELU_ACTIVATION(sqrtsoftplus, "SqrtSoftplus", [](Definition& a, const Expr& z) {
  a.Cite("Hugging Face transformers, activations.py");
  return sqrt(softplus(max(z, -80)));
})

UELU_ACTIVATION(golu, "GoLU", [](Definition& a, const Expr& z) {
  a.Cite("Das et al. 2025, arXiv:2502.03654");
  const Expr alpha = a.Fixed("alpha", 1);
  const Expr beta = a.Fixed("beta", 1, Above(0));
  return z * alpha * exp(-beta * exp(min(-a.Fixed("gamma", 1) * z, 30)));
})

UELU_ACTIVATION(telu, "TeLU", [](Definition& a, const Expr& z) {
  a.Cite("Fernandez and Mali 2024, arXiv:2412.20269");
  return z * tanh(exp(min(z, 20)));
})

}  // namespace
}  // namespace uelu
