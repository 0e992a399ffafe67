#include <uelu/activation.hpp>

UELU_ACTIVATION(squared_relu, "Squared ReLU", [](const uelu::Expr& z) { return pow(max(z, 0), 2); })
