#include <uelu/activation.hpp>

UELU_ACTIVATION(mish, "Mish", [](const uelu::Expr& z) { return z * tanh(softplus(z)); })
