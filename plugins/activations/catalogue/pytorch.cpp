// The elementwise activations of torch.nn, with its defaults and its slopes at the kinks.
#include <uelu/activation.hpp>

#include "tanh_gelu.hpp"

namespace uelu {
namespace {

UELU_ACTIVATION(identity, "Identity", [](Definition& a, const Expr& z) {
  a.Cite("PyTorch, torch.nn.Identity");
  return z;
})

UELU_ACTIVATION(sigmoid, "Sigmoid", [](Definition& a, const Expr& z) {
  a.Cite("PyTorch, torch.nn.Sigmoid");
  return sigmoid(z);
})

UELU_ACTIVATION(tanh, "Tanh", [](Definition& a, const Expr& z) {
  a.Cite("PyTorch, torch.nn.Tanh");
  return tanh(z);
})

UELU_ACTIVATION(relu6, "ReLU6", [](Definition& a, const Expr& z) {
  a.Cite("Sandler et al. 2018, arXiv:1801.04381");
  return min(max(z, 0), 6);
})

UELU_ACTIVATION(leaky_relu, "Leaky ReLU", [](Definition& a, const Expr& z) {
  a.Cite("Maas et al., ICML workshop 2013");
  return where(z > 0, z, a.Fixed("slope", 0.01) * z);
})

// Leaky ReLU with a learned slope for each channel. Weight decay would pull the slope towards
// ReLU's, so its authors use none.
UELU_ACTIVATION(prelu, "PReLU", [](Definition& a, const Expr& z) {
  a.Cite("He et al. 2015, arXiv:1502.01852");
  a.Scope(UELU_SCOPE_CHANNEL);
  a.WeightDecay(false);
  return where(z > 0, z, a.Trainable("slope", 0.25) * z);
})

UELU_ACTIVATION(elu, "ELU", [](Definition& a, const Expr& z) {
  a.Cite("Clevert et al. 2015, arXiv:1511.07289");
  return where(z > 0, z, a.Fixed("alpha", 1) * expm1(z));
})

// GELU, with the usual tanh approximation of the normal distribution.
UELU_ACTIVATION(gelu_tanh, "tanh-GELU", [](Definition& a, const Expr& z) {
  a.Cite("Hendrycks and Gimpel 2016, arXiv:1606.08415");
  return TanhGelu(z);
})

UELU_ACTIVATION(mish, "Mish", [](Definition& a, const Expr& z) {
  a.Cite("Misra 2019, arXiv:1908.08681");
  return z * tanh(softplus(z));
})

UELU_ACTIVATION(hardtanh, "Hardtanh", [](Definition& a, const Expr& z) {
  a.Cite("PyTorch, torch.nn.Hardtanh");
  const Expr low = a.Fixed("min_val", -1);
  return min(max(z, low), a.Fixed("max_val", 1));
})

UELU_ACTIVATION(hardsigmoid, "Hardsigmoid", [](Definition& a, const Expr& z) {
  a.Cite("Howard et al. 2019, arXiv:1905.02244");
  return min(max(z + 3, 0), 6) / 6;
})

UELU_ACTIVATION(hardswish, "Hardswish", [](Definition& a, const Expr& z) {
  a.Cite("Howard et al. 2019, arXiv:1905.02244");
  return z * min(max(z + 3, 0), 6) / 6;
})

UELU_ACTIVATION(celu, "CELU", [](Definition& a, const Expr& z) {
  a.Cite("Barron 2017, arXiv:1704.07483");
  const Expr alpha = a.Fixed("alpha", 1, Above(0));
  return where(z > 0, z, alpha * expm1(z / alpha));
})

UELU_ACTIVATION(selu, "SELU", [](Definition& a, const Expr& z) {
  a.Cite("Klambauer et al. 2017, arXiv:1706.02515");
  return 1.0507009873554805 * where(z > 0, z, 1.6732632423543772 * expm1(z));
})

UELU_ACTIVATION(softplus, "Softplus", [](Definition& a, const Expr& z) {
  a.Cite("Dugas et al., NeurIPS 2000");
  const Expr beta = a.Fixed("beta", 1, Above(0));
  return where(beta * z > 20, z, softplus(beta * z) / beta);
})

UELU_ACTIVATION(softsign, "Softsign", [](Definition& a, const Expr& z) {
  a.Cite("PyTorch, torch.nn.Softsign");
  return z / (1 + abs(z));
})

UELU_ACTIVATION(logsigmoid, "LogSigmoid", [](Definition& a, const Expr& z) {
  a.Cite("PyTorch, torch.nn.LogSigmoid");
  return -softplus(-z);
})

UELU_ACTIVATION(tanhshrink, "Tanhshrink", [](Definition& a, const Expr& z) {
  a.Cite("PyTorch, torch.nn.Tanhshrink");
  return z - tanh(z);
})

UELU_ACTIVATION(hardshrink, "Hardshrink", [](Definition& a, const Expr& z) {
  a.Cite("PyTorch, torch.nn.Hardshrink");
  return where(abs(z) <= a.Fixed("lambd", 0.5), 0, z);
})

UELU_ACTIVATION(softshrink, "Softshrink", [](Definition& a, const Expr& z) {
  a.Cite("PyTorch, torch.nn.Softshrink");
  const Expr lambda = a.Fixed("lambd", 0.5);
  return z - clamp(z, -lambda, lambda);
})

}  // namespace
}  // namespace uelu
