#include <uelu/activation.hpp>

UELU_ACTIVATION(relu, "ReLU", [](const uelu::Expr& z) { return max(z, 0); })
