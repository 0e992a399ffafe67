// Writing an activation plugin. You give the forward expression, and uelu derives its gradients and
// kernels. The macro takes a name, a label for reports, and a function that is called once.
//
//   UELU_ACTIVATION(mish, "Mish", [](const uelu::Expr& z) { return z * tanh(softplus(z)); })
//
//   UELU_ACTIVATION(prelu, "PReLU", [](uelu::Definition& a, const uelu::Expr& z) {
//     return where(z > 0, z, a.Trainable("slope", 0.25) * z);
//   })
//
//   UELU_ACTIVATION(swiglu, "SwiGLU", [](const uelu::Expr& z, const uelu::Expr& u) {
//     return z * sigmoid(z) * u;
//   })
//
// expr.hpp has the operations, and definition.hpp the parameters.
#ifndef UELU_ACTIVATION_HPP_
#define UELU_ACTIVATION_HPP_

#include "definition.hpp"
#include "detail/registry.hpp"
#include "expr.hpp"

#define UELU_ACTIVATION(name, label, ...) \
  UELU_DETAIL_REGISTER(uelu_activation_##name, ::uelu::Define(#name, label, __VA_ARGS__))

#endif  // UELU_ACTIVATION_HPP_
