// The elementwise activations of torch.nn, with its defaults and its slopes at the kinks.
#include <uelu/activation.hpp>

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
